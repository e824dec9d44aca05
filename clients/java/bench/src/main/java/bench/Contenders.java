package bench;

import cn.hutool.core.util.IdUtil;
import com.baomidou.mybatisplus.core.incrementer.DefaultIdentifierGenerator;
import com.zaxxer.hikari.HikariDataSource;
import io.github.firn.firn.Firn;
import io.github.firn.firn.Key;
import io.github.firn.firn.Snowflake;
import me.ahoo.cosid.CosId;
import me.ahoo.cosid.jdbc.JdbcIdSegmentDistributor;
import me.ahoo.cosid.segment.SegmentChainId;
import me.ahoo.cosid.snowflake.MillisecondSnowflakeId;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** Each benchmark takes one ID, which JMH consumes. Its threads share one generator. */
public class Contenders {
    @State(Scope.Benchmark)
    public static class Client {
        final Firn firn = Firn.connect(System.getProperty("firn.server"));
        final Snowflake snowflake = firn.snowflake();
        final Key key = firn.key(System.getProperty("firn.key"));
    }

    @State(Scope.Benchmark)
    public static class Local {
        final cn.hutool.core.lang.Snowflake hutool = IdUtil.getSnowflake(1, 1);
        final DefaultIdentifierGenerator mybatisPlus = new DefaultIdentifierGenerator(1, 1);
        final MillisecondSnowflakeId cosId = new MillisecondSnowflakeId(1);

        /** With 21 bits of sequence it never waits for the next millisecond. */
        final MillisecondSnowflakeId wideCosId = new MillisecondSnowflakeId(CosId.COSID_EPOCH, 41, 1, 21, 1);
    }

    @State(Scope.Benchmark)
    public static class Chain {
        /** So large that the database does not hold CosId back. */
        private static final long STEP = 1_000_000;

        SegmentChainId ids;

        @Setup
        public void connect() {
            HikariDataSource database = new HikariDataSource();
            database.setJdbcUrl(System.getProperty("cosid.database"));
            database.setMaximumPoolSize(2);
            // CosId's own statement is for MySQL.
            ids = new SegmentChainId(new JdbcIdSegmentDistributor("bench", "ids", STEP,
                "update cosid set last_max_id = last_max_id + ? where name = ?",
                JdbcIdSegmentDistributor.FETCH_MAX_ID_SQL, database));
        }

        @TearDown
        public void close() {
            ids.close();
        }
    }

    @Benchmark
    public long firnSnowflake(Client client) {
        return client.snowflake.next();
    }

    @Benchmark
    public long firnKey(Client client) {
        return client.key.next();
    }

    @Benchmark
    public long hutool(Local local) {
        return local.hutool.nextId();
    }

    @Benchmark
    public long mybatisPlus(Local local) {
        return local.mybatisPlus.nextId(null);
    }

    @Benchmark
    public long cosId(Local local) {
        return local.cosId.generate();
    }

    @Benchmark
    public long wideCosId(Local local) {
        return local.wideCosId.generate();
    }

    @Benchmark
    public long cosIdChain(Chain chain) {
        return chain.ids.generate();
    }
}
