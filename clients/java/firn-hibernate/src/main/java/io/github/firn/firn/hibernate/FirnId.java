package io.github.firn.firn.hibernate;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.hibernate.annotations.IdGeneratorType;

/**
 * Gives an entity its ID from Firn when it is persisted. Use it in place of {@code @GeneratedValue}.
 *
 * <pre>{@code
 * @Id @FirnId Long id;
 * }</pre>
 *
 * <p>The ID may be a long or a String. With a key whose IDs fit, it may also be an int.
 */
@Documented
@IdGeneratorType(FirnIdGenerator.class)
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.FIELD, ElementType.METHOD})
public @interface FirnId {
    /** The name of Hibernate's setting that holds the {@code Firn} object. The Spring Boot starter sets it. */
    String CLIENT = "firn.client";

    /** The segment key to count with. Without one, the entity gets snowflake IDs. */
    String key() default "";
}
