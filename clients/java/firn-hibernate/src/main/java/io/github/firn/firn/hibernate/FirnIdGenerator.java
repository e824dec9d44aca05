package io.github.firn.firn.hibernate;

import io.github.firn.firn.Firn;
import io.github.firn.firn.FirnException;
import io.github.firn.firn.Ids;
import java.lang.reflect.Member;
import java.util.EnumSet;
import java.util.function.LongFunction;
import org.hibernate.MappingException;
import org.hibernate.engine.config.spi.ConfigurationService;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.hibernate.generator.AnnotationBasedGenerator;
import org.hibernate.generator.BeforeExecutionGenerator;
import org.hibernate.generator.EventType;
import org.hibernate.generator.EventTypeSets;
import org.hibernate.generator.GeneratorCreationContext;

/** The generator behind {@link FirnId}, which is public only for Hibernate. It leaves inserts free to be batched. */
public final class FirnIdGenerator implements BeforeExecutionGenerator, AnnotationBasedGenerator<FirnId> {
    private static final long serialVersionUID = 1;

    private transient Ids ids;
    private transient LongFunction<Object> toAttribute;

    /** For Hibernate, which then calls {@link #initialize}. */
    public FirnIdGenerator() {
    }

    @Override
    public void initialize(FirnId annotation, Member member, GeneratorCreationContext context) {
        String where = member.getDeclaringClass().getName() + "." + member.getName();
        Object client = context.getServiceRegistry().requireService(ConfigurationService.class)
            .getSettings().get(FirnId.CLIENT);
        if (!(client instanceof Firn firn)) {
            throw new MappingException(where + " has @FirnId, so Hibernate's setting " + FirnId.CLIENT
                + " must be a Firn object; pass it with the other properties, or use firn-spring-boot-starter");
        }
        boolean hasKey = !annotation.key().isEmpty();
        ids = hasKey ? firn.key(annotation.key()) : firn.snowflake();

        // Unlike the member's type, this is also right for the ID of a generic base class.
        Class<?> type = context.getProperty().getType().getReturnedClass();
        if (type == Long.class) {
            toAttribute = Long::valueOf;
        } else if (type == String.class) {
            toAttribute = Long::toString;
        } else if (type == Integer.class && hasKey) {
            toAttribute = id -> toInt(id, where);
        } else {
            throw new MappingException(where + " has @FirnId, so it must be a long or a String, or with a key an int");
        }
    }

    @Override
    public Object generate(SharedSessionContractImplementor session, Object owner, Object current, EventType event) {
        return toAttribute.apply(ids.next());
    }

    @Override
    public EnumSet<EventType> getEventTypes() {
        return EventTypeSets.INSERT_ONLY;
    }

    private static int toInt(long id, String where) {
        if (id > Integer.MAX_VALUE) {
            throw new FirnException.Exhausted("ID " + id + " does not fit in the int " + where);
        }
        return (int) id;
    }
}
