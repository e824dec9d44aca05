package io.github.firn.firn.spring;

import io.github.firn.firn.Firn;
import io.github.firn.firn.FirnException;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;

/** The health indicator, in the classes of Spring Boot 3. */
@ConditionalOnClass(HealthIndicator.class)
@Conditional(HealthIsEnabled.class)
final class Boot3Health {
    @Bean
    @ConditionalOnMissingBean(name = "firnHealthIndicator")
    HealthIndicator firnHealthIndicator(Firn firn, FirnProperties properties) {
        return () -> {
            try {
                return Health.up().withDetail("space", firn.check(properties.healthTimeout())).build();
            } catch (FirnException e) {
                return Health.down(e).build();
            }
        };
    }
}
