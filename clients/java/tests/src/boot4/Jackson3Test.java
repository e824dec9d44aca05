package boot4;

import frameworks.JacksonChecks;
import io.github.firn.firn.jackson.Jackson3LongsAsStrings;
import tools.jackson.databind.json.JsonMapper;

class Jackson3Test extends JacksonChecks {
    private final JsonMapper plain = new JsonMapper();
    private final JsonMapper strings = JsonMapper.builder().addModule(new Jackson3LongsAsStrings()).build();

    @Override
    protected String write(Object value, boolean withModule) throws Exception {
        return (withModule ? strings : plain).writeValueAsString(value);
    }

    @Override
    protected <T> T read(String json, Class<T> type, boolean withModule) throws Exception {
        return (withModule ? strings : plain).readValue(json, type);
    }
}
