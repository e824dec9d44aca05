// The ways in which programs are built and started, each with a synchronous first call.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { connect } from '@firn/firn';
import { buildSync } from 'esbuild';
import { clientOn } from '../../dist/esm/client.js';
import { Link } from '../../dist/esm/link.js';
import { toSettings } from '../../dist/esm/settings.js';
import { assertRising, servers, timeoutMs } from './support.mjs';

const here = fileURLToPath(new URL('.', import.meta.url));
const elsewhere = mkdtempSync(join(tmpdir(), 'firn-node-'));
after(() => rmSync(elsewhere, { recursive: true }));

const printId = `console.log(String(createClient(${JSON.stringify({ servers, timeoutMs })}).snowflake.nextSync()));`;
const byImport = `import { createClient } from '@firn/firn'; ${printId}`;
const byRequire = `const { createClient } = require('@firn/firn'); ${printId}`;

function node(args, env) {
  return execFileSync(process.execPath, args, {
    cwd: here,
    env: { ...process.env, ...env },
    encoding: 'utf8',
    stdio: 'pipe',
    timeout: timeoutMs,
  });
}

function assertDistinctIds(output, count) {
  assert.match(output, /^(\d+\n)+$/);
  assert.equal(new Set(output.trim().split('\n')).size, count);
}

for (const [format, contents] of [
  ['esm', byImport],
  ['cjs', byImport],
  ['cjs', byRequire],
]) {
  test(`bundled and minified as ${format}, from ${contents === byImport ? 'import' : 'require'}`, () => {
    const outfile = join(elsewhere, format === 'esm' ? 'bundle.mjs' : 'bundle.cjs');
    buildSync({
      stdin: { contents, resolveDir: here },
      bundle: true,
      minify: true,
      keepNames: true,
      platform: 'node',
      format,
      outfile,
    });
    assertDistinctIds(node([outfile]), 1);
  });
}

test("the program's flags and preloads stay out of the client's thread", () => {
  const preload = join(elsewhere, 'preload.cjs');
  writeFileSync(preload, "if (require('node:worker_threads').workerData?.posted) process.exit(1);");
  const url = pathToFileURL(preload).href;
  assertDistinctIds(node(['--input-type=module', '--import', url, '--max-old-space-size=200', '-e', byImport]), 1);
  assertDistinctIds(node(['-e', byRequire], { NODE_OPTIONS: `--require ${JSON.stringify(preload)} --import ${url}` }), 1);
});

test('without the right to start a thread, a call says so', () => {
  const flag = process.allowedNodeEnvironmentFlags.has('--permission') ? '--permission' : '--experimental-permission';
  assert.throws(() => node([flag, '--allow-fs-read=*', '-e', byRequire]), /UnavailableError: .*thread cannot start/);
});

for (const way of ['threads', 'cluster']) {
  test(`in ${way}, each has its own IDs and ends by itself`, () => {
    assertDistinctIds(node(['parallel.cjs', way]), 3 * 2 * 2000);
  });
}

test('a call that waits keeps the program alive', () => {
  assertDistinctIds(
    node(['-e', byRequire.replace(/console\.log\(String\((.*)nextSync\(\)\)\)/, '$1next().then(String).then(console.log)')]),
    1,
  );
});

test('next and nextSync mix, in the order of the calls', async (t) => {
  for (const maxAgeMs of [0, 1000]) {
    const firn = await connect({ servers, timeoutMs, maxAgeMs });
    t.after(firn.close);
    for (const source of [firn.snowflake, firn.key('order')]) {
      const calls = Array.from({ length: 3000 }, (_, call) => (call % 50 === 49 ? source.nextSync() : source.next()));
      assertRising(await Promise.all(calls));
    }
  }
});

test('IDs are fetched ahead while the event loop never turns', (t) => {
  const link = new Link(toSettings({ servers, timeoutMs }));
  const firn = clientOn(link);
  t.after(firn.close);
  const key = firn.key('order');
  key.nextSync();
  for (let batch = 0; batch < 3; batch++) {
    const { fetched, requests } = link.counts;
    while (link.counts.requests === requests) key.nextSync();
    while (link.counts.fetched === fetched) link.block(10);
  }
  assert.equal(link.counts.waits, 1);
});
