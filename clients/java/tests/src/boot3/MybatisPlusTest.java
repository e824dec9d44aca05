package boot3;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.baomidou.mybatisplus.annotation.IdType;
import com.baomidou.mybatisplus.annotation.TableId;
import com.baomidou.mybatisplus.annotation.TableName;
import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.MybatisSqlSessionFactoryBuilder;
import com.baomidou.mybatisplus.core.mapper.BaseMapper;
import com.baomidou.mybatisplus.core.toolkit.GlobalConfigUtils;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import frameworks.Services;
import io.github.firn.firn.Firn;
import io.github.firn.firn.mybatisplus.FirnIdentifierGenerator;
import io.github.firn.firn.mybatisplus.FirnKey;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.apache.ibatis.annotations.Mapper;
import org.apache.ibatis.datasource.unpooled.UnpooledDataSource;
import org.apache.ibatis.mapping.Environment;
import org.apache.ibatis.session.SqlSession;
import org.apache.ibatis.transaction.jdbc.JdbcTransactionFactory;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

class MybatisPlusTest {
    @TableName("carts")
    static class Cart {
        @TableId(type = IdType.ASSIGN_ID) Long id;
    }

    @FirnKey("invoice")
    @TableName("bills")
    static class Bill {
        @TableId(type = IdType.ASSIGN_ID) Long id;
    }

    @Mapper
    interface Carts extends BaseMapper<Cart> {
    }

    @Mapper
    interface Bills extends BaseMapper<Bill> {
    }

    @EnableAutoConfiguration
    static class Application {
    }

    @Test
    void inSpringBoot() throws SQLException {
        createTables();
        try (ConfigurableApplicationContext app = new SpringApplicationBuilder(Application.class)
            .web(WebApplicationType.NONE).run(Services.springArguments())) {
            insertAndCheck(app.getBean(Firn.class), app.getBean(Carts.class), app.getBean(Bills.class));
        }
    }

    @Test
    void withoutSpring() throws SQLException {
        createTables();
        MybatisConfiguration configuration = new MybatisConfiguration(new Environment("test",
            new JdbcTransactionFactory(), new UnpooledDataSource("org.postgresql.Driver", Services.DATABASE, null)));
        try (Firn firn = Services.connect()) {
            GlobalConfigUtils.getGlobalConfig(configuration).setIdentifierGenerator(new FirnIdentifierGenerator(firn));
            configuration.addMapper(Carts.class);
            configuration.addMapper(Bills.class);
            try (SqlSession session = new MybatisSqlSessionFactoryBuilder().build(configuration).openSession(true)) {
                insertAndCheck(firn, session.getMapper(Carts.class), session.getMapper(Bills.class));
            }
        }
    }

    private static void createTables() throws SQLException {
        Services.execute("DROP TABLE IF EXISTS carts, bills;"
            + " CREATE TABLE carts (id bigint PRIMARY KEY); CREATE TABLE bills (id bigint PRIMARY KEY)");
    }

    private static void insertAndCheck(Firn firn, Carts carts, Bills bills) throws SQLException {
        List<Cart> batch = Stream.generate(Cart::new).limit(2000).toList();
        carts.insert(batch);
        assertEquals(batch.stream().map(cart -> cart.id).toList(), Services.storedIds("carts"));
        assertEquals(Services.WORKER, firn.snowflake().decode(batch.get(0).id).worker());
        assertEquals(Services.WORKER, firn.snowflake().decode(IdWorker.getId()).worker());

        long before = firn.key("invoice").next();
        bills.insert(new Bill());
        assertEquals(List.of(before + 1), Services.storedIds("bills"));
    }
}
