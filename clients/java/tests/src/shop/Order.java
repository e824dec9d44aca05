package shop;

import io.github.firn.firn.hibernate.FirnId;
import io.github.firn.firn.jackson.JsonId;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;

@Entity(name = "orders")
public class Order {
    @Id @FirnId @JsonId public Long id;
    @JsonId public long customer;
    public long cents;
}
