package io.github.firn.firn.mybatisplus;

import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import io.github.firn.firn.Firn;
import java.util.Objects;

/** Gives Firn's IDs to entities with {@code IdType.ASSIGN_ID}: snowflake IDs, or those of their {@link FirnKey}. */
public final class FirnIdentifierGenerator implements IdentifierGenerator {
    private final Firn firn;

    /** Makes a generator for MyBatis-Plus's {@code GlobalConfig}. The Spring Boot starter does so by itself. */
    public FirnIdentifierGenerator(Firn firn) {
        this.firn = Objects.requireNonNull(firn, "firn");
    }

    /** The entity is null when the call comes from {@code IdWorker.getId()}. */
    @Override
    public Long nextId(Object entity) {
        FirnKey key = entity == null ? null : entity.getClass().getAnnotation(FirnKey.class);
        return (key == null ? firn.snowflake() : firn.key(key.value())).next();
    }
}
