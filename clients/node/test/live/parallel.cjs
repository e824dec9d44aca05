// Prints IDs from three worker threads, or three processes of a cluster.
const cluster = require('node:cluster');
const { isMainThread, parentPort, Worker } = require('node:worker_threads');
const { createClient } = require('@firn/firn');

if (isMainThread && cluster.isPrimary) {
  for (let started = 0; started < 3; started++) {
    const worker = process.argv[2] === 'threads' ? new Worker(__filename) : cluster.fork();
    worker.on('message', (ids) => {
      console.log(ids);
      worker.disconnect?.();
    });
  }
} else {
  const firn = createClient({ servers: process.env.FIRN_SERVERS, timeoutMs: 100_000 });
  const ids = [firn.snowflake, firn.key('order')].flatMap((source) => Array.from({ length: 2000 }, source.nextSync)).join('\n');
  if (isMainThread) process.send(ids);
  else parentPort.postMessage(ids);
}
