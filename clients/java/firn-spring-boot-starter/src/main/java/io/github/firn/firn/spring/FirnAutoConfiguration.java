package io.github.firn.firn.spring;

import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import io.github.firn.firn.Firn;
import io.github.firn.firn.hibernate.FirnId;
import io.github.firn.firn.jackson.Jackson2LongsAsStrings;
import io.github.firn.firn.jackson.Jackson3LongsAsStrings;
import io.github.firn.firn.mybatisplus.FirnIdentifierGenerator;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;

/** Makes a {@link Firn} bean unless there is one, and gives it to the frameworks that the application has. */
@AutoConfiguration(beforeName = "com.baomidou.mybatisplus.autoconfigure.IdentifierGeneratorAutoConfiguration")
@EnableConfigurationProperties(FirnProperties.class)
@Import({Boot3Health.class, Boot4Health.class})
public final class FirnAutoConfiguration {
    FirnAutoConfiguration() {
    }

    @Bean
    @ConditionalOnMissingBean
    Firn firn(FirnProperties properties) {
        return properties.connect();
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {"org.hibernate.Session", "org.springframework.orm.jpa.JpaVendorAdapter"})
    static class Hibernate {
        /** Unlike Boot's own customizer, this is the same in Boot 3 and 4, and reaches hand-made factories too. */
        @Bean
        static BeanPostProcessor firnHibernateSetting(ObjectProvider<Firn> firn) {
            return new BeanPostProcessor() {
                @Override
                public Object postProcessBeforeInitialization(Object bean, String name) {
                    if (bean instanceof AbstractEntityManagerFactoryBean factory) {
                        factory.getJpaPropertyMap().computeIfAbsent(FirnId.CLIENT, setting -> firn.getObject());
                    }
                    return bean;
                }
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(IdentifierGenerator.class)
    static class MybatisPlus {
        @Bean
        @ConditionalOnMissingBean
        IdentifierGenerator firnIdentifierGenerator(Firn firn) {
            return new FirnIdentifierGenerator(firn);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "com.fasterxml.jackson.databind.ObjectMapper")
    @ConditionalOnProperty("firn.longs-as-strings")
    static class Jackson2 {
        @Bean
        Jackson2LongsAsStrings firnJackson2LongsAsStrings() {
            return new Jackson2LongsAsStrings();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "tools.jackson.databind.ObjectMapper")
    @ConditionalOnProperty("firn.longs-as-strings")
    static class Jackson3 {
        @Bean
        Jackson3LongsAsStrings firnJackson3LongsAsStrings() {
            return new Jackson3LongsAsStrings();
        }
    }
}
