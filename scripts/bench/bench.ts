// Prints the table of docs/performance.md, or the parts of it that --only names. Exits with 1 if a target is missed.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { stringify } from 'yaml';
import { ROOT, scratchDirectory } from '../harness/run.ts';
import { BUN_VERSION } from '../release/bun.ts';
import { compileHost } from '../release/compile-host.ts';
import { archiveSizes } from './archives.ts';
import { BULK_CLUSTER, bulkChanges } from './bulk.ts';
import { dumpRows } from './dumps.ts';
import { diagnosis, loadFailedJob, mergedLogs } from './failed-job.ts';
import { EVERY_KIND, overSlowLink } from './latency.ts';
import * as limits from './limits.ts';
import { loadJobs, startCluster } from './load.ts';
import * as rows from './rows.ts';
import { shapeRows } from './shapes.ts';
import { markdownTable } from './table.ts';

const ON_MANY_JOBS = ['list', 'named', 'scan', 'faults', 'keys'];
const ON_FAILED_JOB = ['culprit', 'logs'];
const PARTS = [
  ...ON_MANY_JOBS,
  'manifests',
  ...ON_FAILED_JOB,
  'archive',
  'latency',
  'bulk',
  'shapes',
  'dumps',
  'limits',
];

const { values } = parseArgs({
  options: {
    only: { type: 'string', default: PARTS.join() },
    jobs: { type: 'string', default: '5000' },
    ranks: { type: 'string', default: '1024' },
    changes: { type: 'string', default: '200' },
    scale: { type: 'string', default: '1' },
  },
});
const [parts, jobs, ranks] = [values.only.split(','), Number(values.jobs), Number(values.ranks)];
if (!parts.every((part) => PARTS.includes(part))) throw new Error(`--only takes some of ${PARTS.join()}`);
if (!(jobs >= 500 && jobs % 10 === 0)) {
  throw new Error('--jobs takes a multiple of 10 from 500, so that there is a job with each fault');
}
if (!(Number.isInteger(ranks) && ranks >= 4)) throw new Error('--ranks takes a whole number from 4');
const [changes, scale] = [Number(values.changes), Number(values.scale)];
if (!(Number.isInteger(changes) && changes >= 2)) throw new Error('--changes takes a whole number from 2');
if (!(scale >= limits.MIN_SCALE && scale <= 1)) throw new Error(`--scale takes a number from ${limits.MIN_SCALE} to 1`);
try {
  execFileSync('time', ['--version'], { stdio: 'ignore' });
} catch {
  throw new Error('the benchmark needs GNU time on the PATH, as `time`, to measure peak memory');
}

function step(what, task) {
  console.error(`${process.uptime().toFixed(0).padStart(4)} s  ${what}`);
  return task();
}

const part = async (name, task) => (parts.includes(name) ? step(`measuring: ${name}`, task) : []);

const builds = { compiled: [compileHost()], node: [process.execPath, join(ROOT, 'bin/kubectl-mljob.js')] };
const home = scratchDirectory();
const offline = { builds, env: { PATH: process.env.PATH, HOME: home.path } };
const conditions = new Set([`Node ${process.version}`, `Bun ${BUN_VERSION}`]);

/** Each task has a cluster of its own, so that a part gives the same figures alone as with the others. */
async function onCluster(neededBy, task, options = {}) {
  if (!neededBy.some((name) => parts.includes(name))) return [];
  const { plane, kubelet } = await step('starting a control plane', () => startCluster(options));
  try {
    const env = {
      ...offline.env,
      // As YAML, like a user's, which is slower to read.
      KUBECONFIG: plane.write(
        'kubeconfig.yaml',
        stringify(JSON.parse(readFileSync(plane.kubeconfig, 'utf8')), { lineWidth: 0 }),
      ),
      BARE_CONNECTION: JSON.stringify({ server: plane.server, ca: plane.authority.cert, token: plane.tokens.admin }),
    };
    conditions.add(`Kubernetes ${(await plane.api.get('/version')).gitVersion}`);
    return await task({ builds, env, kubectl: plane.binaries.kubectl }, plane, kubelet);
  } finally {
    await step('stopping it', () => Promise.all([kubelet.stop(), plane.stop()]));
  }
}

async function manyJobs(bench, plane, kubelet) {
  await step(`loading ${jobs / 10} jobs`, () => loadJobs(plane, kubelet, 0, jobs / 10));
  const tenth = await part('scan', () => rows.scan(bench, { withKubectl: false }));
  await step(`loading up to ${jobs} jobs`, () => loadJobs(plane, kubelet, jobs / 10, jobs));
  conditions.add(`${jobs.toLocaleString('en')} jobs`);
  return [
    ...(await part('list', () => rows.smallList(bench))),
    ...(await part('named', () => rows.namedJob(bench))),
    ...(await part('scan', async () =>
      rows.scanRows(tenth, await rows.scan(bench, { withKubectl: true }), jobs * 0.9),
    )),
    ...(await part('faults', () => rows.plantedFaults(bench, jobs))),
    ...(await part('keys', () => rows.keyPresses(bench))),
  ];
}

async function failedJob(bench, plane, kubelet) {
  const job = await step(`loading a job of ${ranks} pods`, () => loadFailedJob(plane, kubelet, ranks));
  return [
    ...(await part('culprit', () => diagnosis(bench, job))),
    ...(await part('logs', () => mergedLogs(bench, job))),
  ];
}

async function atLimits(bench, plane, kubelet) {
  const size = await step(`loading ${scale} of Kubernetes' limits`, () => limits.load(plane, kubelet, scale));
  return part('limits', () => limits.scans(bench, plane, size));
}

try {
  const table = await markdownTable([
    ...(await onCluster(ON_MANY_JOBS, manyJobs)),
    ...(await part('manifests', () => rows.manifests(offline))),
    ...(await onCluster(ON_FAILED_JOB, failedJob)),
    ...(await part('archive', archiveSizes)),
    ...(await onCluster(['latency'], (...on) => part('latency', () => overSlowLink(...on)), { crds: EVERY_KIND })),
    ...(await onCluster(
      ['bulk'],
      (bench, plane) => part('bulk', () => bulkChanges(bench, plane, changes)),
      BULK_CLUSTER,
    )),
    ...(await part('shapes', () => shapeRows(offline))),
    ...(await part('dumps', () => dumpRows(offline))),
    ...(await onCluster(['limits'], atLimits, { large: true, nodes: limits.nodesAt(scale) })),
  ]);
  console.log(table);
  console.log(
    `Measured on ${availableParallelism()} cores (${cpus()[0].model}) with ${Math.round(totalmem() / 2 ** 30)} GB of memory:\n` +
      `${new Intl.ListFormat('en-GB').format(conditions)}.`,
  );
  process.exitCode = table.includes('**missed**') ? 1 : 0;
} finally {
  home.remove();
}
