// Builds dist/esm for `import` and dist/cjs for `require`, each with its types.
import { execFileSync } from 'node:child_process';
import { copyFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { buildSync } from 'esbuild';

const forNode = { bundle: true, platform: 'node', target: 'node20', format: 'cjs', packages: 'external' };

rmSync('dist', { recursive: true, force: true });
execFileSync(process.execPath, ['node_modules/typescript/bin/tsc'], { stdio: 'inherit' });

const [worker] = buildSync({ ...forNode, entryPoints: ['dist/esm/worker/main.js'], write: false }).outputFiles;
writeFileSync('dist/esm/worker-source.js', `export const workerSource = ${JSON.stringify(worker.text)};\n`);

buildSync({ ...forNode, entryPoints: ['dist/esm/index.js', 'dist/esm/typeorm.js'], outdir: 'dist/cjs' });
writeFileSync('dist/cjs/package.json', '{ "type": "commonjs" }\n');
for (const types of readdirSync('dist/esm').filter((name) => name.endsWith('.d.ts'))) {
  copyFileSync(`dist/esm/${types}`, `dist/cjs/${types}`);
}
