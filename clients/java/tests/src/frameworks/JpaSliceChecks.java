package frameworks;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.github.firn.firn.FakeFirn;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.ContextConfiguration;
import org.springframework.test.context.TestPropertySource;
import shop.Order;
import shop.Orders;
import shop.Shop;

/** A user's test with {@code @DataJpaTest}, which is in another package in each generation of Boot. */
@ContextConfiguration(classes = Shop.class)
@Import(FakeFirn.class)
@TestPropertySource(properties = {"spring.datasource.url=${FIRNTEST_JDBC}", "spring.test.database.replace=none",
    "spring.jpa.hibernate.ddl-auto=create", "spring.jpa.show-sql=false", "logging.level.root=error"})
public abstract class JpaSliceChecks {
    @Test
    void theSliceUsesTheFake(@Autowired Orders orders) {
        assertEquals(662082630451200000L, orders.saveAndFlush(new Order()).id);
    }
}
