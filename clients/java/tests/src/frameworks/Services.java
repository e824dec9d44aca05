package frameworks;

import io.github.firn.firn.Firn;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The Firn server and the PostgreSQL database that the Go test has started. */
public final class Services {
    public static final String SERVERS = variable("FIRNTEST_SERVERS");
    public static final String TOKEN = variable("FIRNTEST_TOKEN");
    public static final String DATABASE = variable("FIRNTEST_JDBC");

    /** The server's worker number, by which a test tells its snowflake IDs from a framework's own. */
    public static final long WORKER = 777;

    /** Where the key "invoice" starts. A reader that went through a double would round its IDs. */
    public static final long FIRST_INVOICE = (1L << 53) + 1;

    private Services() {
    }

    public static Firn connect() {
        return Firn.builder().servers(SERVERS).token(TOKEN).timeout(Duration.ofMinutes(2)).build();
    }

    public static String[] springArguments(String... more) {
        return Stream.concat(Stream.of("firn.servers=" + SERVERS, "firn.token=" + TOKEN, "firn.timeout=2m",
            "spring.datasource.url=" + DATABASE, "spring.jpa.hibernate.ddl-auto=create", "logging.level.root=error",
            "server.address=127.0.0.1", "server.port=0"), Stream.of(more)).map("--"::concat).toArray(String[]::new);
    }

    public static void execute(String sql) throws SQLException {
        try (Connection connection = DriverManager.getConnection(DATABASE)) {
            connection.createStatement().execute(sql);
        }
    }

    public static List<Long> storedIds(String table) throws SQLException {
        try (Connection connection = DriverManager.getConnection(DATABASE)) {
            ResultSet rows = connection.createStatement().executeQuery("SELECT id FROM " + table + " ORDER BY id");
            List<Long> ids = new ArrayList<>();
            while (rows.next()) {
                ids.add(rows.getLong(1));
            }
            return ids;
        }
    }

    private static String variable(String name) {
        String value = System.getenv(name);
        if (value == null) {
            throw new IllegalStateException(name + " is not set; run go test ./internal/testing/e2e -run JavaClient");
        }
        return value;
    }
}
