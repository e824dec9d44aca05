package io.github.firn.firn.jackson;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import java.io.IOException;

/** A module of Jackson 2 that writes every long as a string. For single properties, use {@link JsonId}. */
public final class Jackson2LongsAsStrings extends SimpleModule {
    private static final long serialVersionUID = 1;

    /** Makes the module, to be added to a mapper. */
    public Jackson2LongsAsStrings() {
        super(Jackson2LongsAsStrings.class.getName());
        addSerializer(long.class, ToStringSerializer.instance);
        addSerializer(Long.class, ToStringSerializer.instance);
        addSerializer(long[].class, new ArraySerializer());
    }

    /** Jackson writes a long[] without asking how to write a long. */
    private static final class ArraySerializer extends JsonSerializer<long[]> {
        @Override
        public void serialize(long[] values, JsonGenerator json, SerializerProvider context) throws IOException {
            json.writeStartArray(values);
            for (long value : values) {
                json.writeString(Long.toString(value));
            }
            json.writeEndArray();
        }

        @Override
        public boolean isEmpty(SerializerProvider context, long[] values) {
            return values.length == 0;
        }
    }
}
