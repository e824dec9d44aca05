package shop;

import java.util.List;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** An application as a user would write it. */
@SpringBootApplication(proxyBeanMethods = false)
public class Shop {
    @RestController
    static class Routes {
        private final Orders orders;

        Routes(Orders orders) {
            this.orders = orders;
        }

        @PostMapping("/orders")
        List<Order> create(@RequestBody List<Order> posted) {
            return orders.saveAll(posted);
        }
    }
}
