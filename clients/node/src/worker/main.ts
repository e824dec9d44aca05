// The network thread. It goes on while the caller's thread is busy or blocked.
import { workerData } from 'node:worker_threads';
import type { FromWorker, ToWorker, WorkerData } from '../messages.js';
import { Servers } from './servers.js';

const { settings, firstServer, port, posted }: WorkerData = workerData;
const servers = new Servers(settings, firstServer);

function post(message: FromWorker): void {
  port.postMessage(message);
  Atomics.add(posted, 0, 1);
  Atomics.notify(posted, 0);
}

port.on('message', async (message: ToWorker) => {
  post(message === 'ping' ? 'pong' : { id: message.id, outcome: await servers.ask(message.round) });
});
process.on('exit', () => post('ended'));
