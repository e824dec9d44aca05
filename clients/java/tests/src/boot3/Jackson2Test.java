package boot3;

import com.fasterxml.jackson.databind.json.JsonMapper;
import frameworks.JacksonChecks;
import io.github.firn.firn.jackson.Jackson2LongsAsStrings;

class Jackson2Test extends JacksonChecks {
    private final JsonMapper plain = new JsonMapper();
    private final JsonMapper strings = JsonMapper.builder().addModule(new Jackson2LongsAsStrings()).build();

    @Override
    protected String write(Object value, boolean withModule) throws Exception {
        return (withModule ? strings : plain).writeValueAsString(value);
    }

    @Override
    protected <T> T read(String json, Class<T> type, boolean withModule) throws Exception {
        return (withModule ? strings : plain).readValue(json, type);
    }
}
