package frameworks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.firn.firn.FakeFirn;
import io.github.firn.firn.Firn;
import io.github.firn.firn.FirnException;
import io.github.firn.firn.hibernate.FirnId;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.MappedSuperclass;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.hibernate.SessionEventListener;
import org.hibernate.SessionFactory;
import org.hibernate.cfg.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.springframework.core.NestedExceptionUtils;

/** Hibernate with no Spring. */
class HibernateTest {
    @Entity(name = "parcel")
    static class Parcel {
        @Id @FirnId long id;
    }

    @MappedSuperclass
    abstract static class Keyed<T> {
        @Id @FirnId(key = "invoice") T id;
    }

    @Entity(name = "receipt")
    static class Receipt extends Keyed<Long> {
    }

    @Entity(name = "note")
    static class Note {
        private String id;

        @Id
        @FirnId
        String getId() {
            return id;
        }

        void setId(String id) {
            this.id = id;
        }
    }

    @Entity(name = "seat")
    static class Seat {
        @Id @FirnId(key = "seat") Integer id;
    }

    @Entity(name = "narrow")
    static class Narrow {
        @Id @FirnId int id;
    }

    private static SessionFactory open(Firn firn, Class<?>... entities) {
        Configuration configuration = new Configuration()
            .setProperty("hibernate.connection.url", Services.DATABASE)
            .setProperty("hibernate.hbm2ddl.auto", "create")
            .setProperty("hibernate.jdbc.batch_size", "500");
        if (firn != null) {
            configuration.getProperties().put(FirnId.CLIENT, firn);
        }
        Stream.of(entities).forEach(configuration::addAnnotatedClass);
        return configuration.buildSessionFactory();
    }

    @Test
    void insertsInBatches() throws SQLException {
        List<Parcel> parcels = Stream.generate(Parcel::new).limit(10_000).toList();
        AtomicInteger batches = new AtomicInteger();
        try (Firn firn = Services.connect(); SessionFactory factory = open(firn, Parcel.class)) {
            factory.inTransaction(session -> {
                session.addEventListeners(new SessionEventListener() {
                    private static final long serialVersionUID = 1;

                    @Override
                    public void jdbcExecuteBatchStart() {
                        batches.incrementAndGet();
                    }
                });
                parcels.forEach(session::persist);
            });
            assertEquals(Services.WORKER, firn.snowflake().decode(parcels.get(0).id).worker());
        }
        assertEquals(20, batches.get());
        assertEquals(parcels.stream().map(parcel -> parcel.id).toList(), Services.storedIds("parcel"));
    }

    @Test
    void givesIdsOnMergeAndInAStatelessSession() throws SQLException {
        try (Firn firn = Services.connect(); SessionFactory factory = open(firn, Receipt.class, Note.class)) {
            long merged = factory.fromTransaction(session -> session.merge(new Receipt())).id;
            factory.inStatelessTransaction(session -> session.insert(new Receipt()));
            assertTrue(merged >= Services.FIRST_INVOICE && merged < Services.FIRST_INVOICE + 1_000_000);
            assertEquals(List.of(merged, merged + 1), Services.storedIds("receipt"));

            Note note = new Note();
            factory.inTransaction(session -> session.persist(note));
            assertEquals(List.of(Long.valueOf(note.getId())), Services.storedIds("note"));
        }
    }

    @Test
    void anIntNeverWrapsAround() throws SQLException {
        try (SessionFactory factory = open(new FakeFirn().withKey("seat", Integer.MAX_VALUE), Seat.class)) {
            factory.inTransaction(session -> session.persist(new Seat()));
            assertThrows(FirnException.Exhausted.class, () -> factory.inTransaction(s -> s.persist(new Seat())));
        }
        assertEquals(List.of((long) Integer.MAX_VALUE), Services.storedIds("seat"));
    }

    @Test
    void mistakesStopTheStartAndSayWhy() {
        assertTrue(whyNot(() -> open(null, Parcel.class)).contains("firn.client"));
        assertTrue(whyNot(() -> open(new FakeFirn(), Narrow.class)).contains("Narrow.id has @FirnId"));
    }

    private static String whyNot(Executable start) {
        return NestedExceptionUtils.getMostSpecificCause(assertThrows(RuntimeException.class, start)).getMessage();
    }
}
