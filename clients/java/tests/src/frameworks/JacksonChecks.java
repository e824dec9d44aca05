package frameworks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.github.firn.firn.jackson.JsonId;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What must hold in both generations of Jackson. */
public abstract class JacksonChecks {
    private static final long ID = (1L << 53) + 1;

    public record Marked(@JsonId long id, @JsonId List<Long> items, @JsonId Long parent, long total) {
    }

    public record Plain(long[] array, Long boxed, long id, Map<String, Long> map, int small) {
    }

    protected abstract String write(Object value, boolean withModule) throws Exception;

    protected abstract <T> T read(String json, Class<T> type, boolean withModule) throws Exception;

    private static String json(String text) {
        return text.replace('\'', '"').replace("ID", Long.toString(ID));
    }

    @Test
    void theAnnotationWritesStringsAndReadsBothForms() throws Exception {
        Marked marked = new Marked(ID, List.of(ID), null, 3);
        String strings = json("{'id':'ID','items':['ID'],'parent':null,'total':3}");
        assertEquals(strings, write(marked, false));
        assertEquals(marked, read(strings, Marked.class, false));
        assertEquals(marked, read(json("{'id':ID,'items':[ID],'parent':null,'total':3}"), Marked.class, false));
        assertThrows(Exception.class, () -> read(strings.replace("" + ID, "9223372036854775808"), Marked.class, false));
    }

    @Test
    void theModuleWritesEveryLongAsAStringAndReadsBothForms() throws Exception {
        String strings = json("{'array':['ID'],'boxed':'ID','id':'ID','map':{'a':'ID'},'small':3}");
        assertEquals(strings, write(new Plain(new long[] {ID}, ID, ID, Map.of("a", ID), 3), true));
        for (String form : List.of(strings, strings.replace("\"" + ID + "\"", "" + ID))) {
            assertEquals(strings, write(read(form, Plain.class, true), true));
        }
    }
}
