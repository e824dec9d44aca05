package io.github.firn.firn.jackson;

import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.std.ToStringSerializer;

/** A module of Jackson 3 that writes every long as a string. For single properties, use {@link JsonId}. */
public final class Jackson3LongsAsStrings extends SimpleModule {
    private static final long serialVersionUID = 1;

    /** Makes the module, to be added to a mapper. */
    public Jackson3LongsAsStrings() {
        super(Jackson3LongsAsStrings.class.getName());
        addSerializer(long.class, ToStringSerializer.instance);
        addSerializer(Long.class, ToStringSerializer.instance);
        addSerializer(long[].class, new ArraySerializer());
    }

    /** Jackson writes a long[] without asking how to write a long. */
    private static final class ArraySerializer extends ValueSerializer<long[]> {
        @Override
        public void serialize(long[] values, JsonGenerator json, SerializationContext context) {
            json.writeStartArray(values);
            for (long value : values) {
                json.writeString(Long.toString(value));
            }
            json.writeEndArray();
        }

        @Override
        public boolean isEmpty(SerializationContext context, long[] values) {
            return values.length == 0;
        }
    }
}
