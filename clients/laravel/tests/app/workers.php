<?php

declare(strict_types=1);

// Usage: php workers.php PROCESSES IDS_EACH
// Prints an ID from the parent, then those of its forked children, then one more from the parent.

require __DIR__ . '/bootstrap/autoload.php';
(require __DIR__ . '/bootstrap/app.php')->make(Illuminate\Contracts\Console\Kernel::class)->bootstrap();

[, $processes, $each] = array_map('intval', $argv);
echo snowflake(), "\n";

[$gate, $opener] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
for ($i = 0; $i < $processes; $i++) {
    if (pcntl_fork() === 0) {
        fclose($opener);
        fread($gate, 1); // returns once all have been forked
        echo implode('', array_map(fn () => snowflake() . "\n", range(1, $each)));
        exit;
    }
}
fclose($opener);
while (pcntl_wait($status) > 0) {
    continue;
}
echo snowflake(), "\n";
