import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.data.redis.connection.ExpirationOptions;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.RedisTemplate;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.data.redis.core.types.Expiration;
import org.springframework.data.redis.support.atomic.RedisAtomicLong;

/** Takes numbers as applications on Spring Data Redis do, for spring_test.go. */
public final class RedisRecipes {
    private static final Duration DAY = Duration.ofDays(1);
    private static final String KEY = "order:20261225";

    private final LettuceConnectionFactory factory;
    private final StringRedisTemplate redis;

    private RedisRecipes(LettuceConnectionFactory factory) {
        this.factory = factory;
        this.redis = new StringRedisTemplate(factory);
    }

    /** Takes the host, port and password, and prints a line for each recipe: its name, then its result or failure. */
    public static void main(String[] args) {
        RedisStandaloneConfiguration server = new RedisStandaloneConfiguration(args[0], Integer.parseInt(args[1]));
        server.setPassword(args[2]);
        LettuceConnectionFactory factory = new LettuceConnectionFactory(server);
        factory.start();
        try {
            RedisRecipes recipes = new RedisRecipes(factory);
            recipes.runThoseThatWork();
            recipes.runThoseThatCannot();
        } finally {
            factory.destroy();
        }
    }

    private void runThoseThatWork() {
        report("before", () -> List.of(redis.hasKey(KEY), redis.getExpire(KEY)));
        report("expire the first", () -> {
            long n = redis.opsForValue().increment(KEY);
            return List.of(n, n == 1 && redis.expire(KEY, DAY));
        });
        report("expire at", () -> List.of(
                redis.opsForValue().increment(KEY, 1), redis.expireAt(KEY, Instant.now().plus(DAY))));
        report("expire unless set", () -> List.of(
                redis.opsForValue().increment(KEY),
                redis.expire(KEY, Expiration.from(DAY), ExpirationOptions.builder().nx().build()).isOk()));
        report("after", () -> List.of(
                redis.hasKey(KEY), redis.getExpire(KEY), redis.getExpire(KEY, TimeUnit.MILLISECONDS)));
        report("pipeline", () -> redis.executePipelined(session(() -> {
            incrementAndExpire();
            return null;
        })));
        report("transaction", () -> redis.execute(session(() -> {
            redis.multi();
            incrementAndExpire();
            return redis.exec();
        })));
        report("next day", () -> redis.opsForValue().increment("order:20261226"));
        report("threads", this::incrementFromThreads);
    }

    private void runThoseThatCannot() {
        report("RedisAtomicLong", () -> new RedisAtomicLong(KEY, factory).incrementAndGet());
        report("RedisAtomicLong from 0", () -> new RedisAtomicLong(KEY, factory, 0).incrementAndGet());
        report("script", () -> redis.execute(
                RedisScript.of("return redis.call('INCR', KEYS[1])", Long.class), List.of(KEY)));
        report("set if absent", () -> redis.opsForValue().setIfAbsent(KEY, "0", DAY));
        report("delete", () -> redis.delete(KEY));
        report("decrement", () -> redis.opsForValue().decrement(KEY));
        report("rate limiter", () -> redis.opsForValue().increment("rate:alice"));
        report("serialized key", () -> {
            RedisTemplate<Object, Object> byDefault = new RedisTemplate<>();
            byDefault.setConnectionFactory(factory);
            byDefault.afterPropertiesSet();
            return byDefault.opsForValue().increment(KEY);
        });
        report("unharmed", () -> redis.opsForValue().increment(KEY));
    }

    private void incrementAndExpire() {
        redis.opsForValue().increment(KEY);
        redis.expire(KEY, DAY);
    }

    /** All threads share Lettuce's one connection. Returns the count of distinct IDs, the lowest and the highest. */
    private List<Long> incrementFromThreads() {
        ExecutorService threads = Executors.newFixedThreadPool(20);
        try {
            Supplier<Long> next = () -> redis.opsForValue().increment("invoice");
            List<CompletableFuture<Long>> calls =
                    Stream.generate(() -> CompletableFuture.supplyAsync(next, threads)).limit(200).toList();
            LongSummaryStatistics ids = calls.stream().mapToLong(CompletableFuture::join)
                    .distinct().summaryStatistics();
            return List.of(ids.getCount(), ids.getMin(), ids.getMax());
        } finally {
            threads.shutdown();
        }
    }

    /** Within a session the template keeps to one connection. */
    private static SessionCallback<Object> session(Supplier<Object> work) {
        return new SessionCallback<>() {
            @Override
            public <K, V> Object execute(RedisOperations<K, V> operations) {
                return work.get();
            }
        };
    }

    private static void report(String name, Supplier<Object> recipe) {
        try {
            System.out.println(name + ": " + recipe.get());
        } catch (RuntimeException e) {
            System.out.println(name + ": " + NestedExceptionUtils.getMostSpecificCause(e).getMessage());
        }
    }
}
