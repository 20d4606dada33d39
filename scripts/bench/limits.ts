// A cluster at Kubernetes' stated limits: https://kubernetes.io/docs/setup/best-practices/cluster-large/
import { waitFor } from '../harness/wait.ts';
import { podsOf } from './controllers.ts';
import { readStored, storeCopies } from './etcd-copies.ts';
import { digest, kindOf, KINDS, manifestOf, pluralOf, troubleOf } from './jobs.ts';
import { loadJobs, logWriter, range } from './load.ts';
import { both, byBuild, plugins, race, sibling } from './measure.ts';
import { scoreDoctor } from './planted.ts';
import { faultRow } from './rows.ts';
import { BUILDS, judged, memory, ratioRow } from './table.ts';

const FULL = { jobs: 20_000, nodes: 5000 };
/** These go through the API, and hold each fault once. The other jobs are copies of them. */
const ORIGINALS = 500;
export const MIN_SCALE = ORIGINALS / FULL.jobs;
// So that all names have the same length.
const [FIRST_JOB, FIRST_NODE] = [100_000, 10_000];
/** With the leader, and with no pods for a queued job, 7.5 pods to a job. */
const WORKERS = [3, 7, 7, 15, 7, 3, 7, 7, 3, 8];
const ROUNDS = 3;
const MAX_MEGABYTES = 1.5e9 / 2 ** 20;
const SCANS = { doctor: 1, usage: 0 };

export const nodesAt = (scale) => range(0, Math.round(FULL.nodes * scale)).map((index) => `gpu-${FIRST_NODE + index}`);

function shapeOn(nodes) {
  return {
    manifestOf(index) {
      const manifest = manifestOf(index);
      manifest.spec[kindOf(manifest).roles].Worker.replicas = WORKERS[index % WORKERS.length];
      return manifest;
    },
    podsOf: (job) =>
      podsOf(job).map((pod) => {
        const nodeName = nodes[parseInt(digest(pod.metadata.name).slice(0, 6), 16) % nodes.length];
        return { ...pod, spec: { ...pod.spec, nodeName } };
      }),
  };
}

/** Gives a copy its own names, uids and nodes, and its own bad image, as jobs that share one get one finding. */
const rewriter = (copy, nodes) => (text) =>
  text
    .replace(/(?<=run-|mistyped:)\d{6}/g, (number) => String(Number(number) + copy * ORIGINALS))
    .replace(/gpu-(\d{5})/g, (_, number) => nodes[(number - FIRST_NODE + copy * 131) % nodes.length])
    .replace(/(-[\da-f]{4}-4[\da-f]{3}-[\da-f]{4}-)[\da-f]{4}/g, (_, middle) => middle + String(copy).padStart(4, '0'));

export async function load(plane, kubelet, scale) {
  const nodes = nodesAt(scale);
  const shape = shapeOn(nodes);
  const copies = Math.round((FULL.jobs * scale) / ORIGINALS);
  await loadJobs(plane, kubelet, FIRST_JOB, FIRST_JOB + ORIGINALS, shape);
  const prefixes = ['pods', 'kubeflow.org', 'kueue.x-k8s.io/workloads'];
  const [pods, ...others] = await Promise.all(prefixes.map((prefix) => readStored(plane, prefix)));
  const originals = range(FIRST_JOB, FIRST_JOB + ORIGINALS).filter((index) => troubleOf(index) !== 'queued');
  const logged = originals.flatMap((index) =>
    podsOf(shape.manifestOf(index)).map((pod, rank) => ({ pod, index, rank })),
  );
  const startLog = logWriter(kubelet);
  for (const copy of range(1, copies)) {
    const rewrite = rewriter(copy, nodes);
    await storeCopies(plane, [...others.flat(), ...pods], rewrite);
    for (const { pod, index, rank } of logged) {
      startLog({ ...pod, metadata: { ...pod.metadata, name: rewrite(pod.metadata.name) } }, index, rank);
    }
    // The API server's cache must keep up, or it starts again.
    const [namespace, name] = rewrite(pods.at(-1).key).split('/').slice(-2);
    const path = `/api/v1/namespaces/${namespace}/pods/${name}?resourceVersion=0`;
    await waitFor('the copied pods', async () => (await plane.api.send('GET', path)).status === 200, 120_000);
  }
  return { jobs: copies * ORIGINALS, pods: copies * pods.length, nodes: nodes.length };
}

async function serverMemory({ api, etcd }) {
  const metrics = [await api.get('/metrics'), await (await fetch(`${etcd}/metrics`)).text()];
  const [server, store] = metrics.map((text) =>
    memory({ megabytes: /^process_resident_memory_bytes (\S+)/m.exec(text)[1] / 2 ** 20 }),
  );
  return `the API server holds ${server}, and etcd ${store}`;
}

export async function scans(bench, plane, size) {
  const paths = [...KINDS.map((kind) => `/apis/kubeflow.org/v1/${pluralOf(kind)}`), '/api/v1/pods', '/api/v1/nodes'];
  const commands = Object.entries(SCANS).flatMap(([command, status]) =>
    Object.entries(plugins(bench, [command, '-A'], status)).map(([build, one]) => [`${command} ${build}`, one]),
  );
  const contenders = { bare: { words: [...sibling('bare-read.js'), ...paths] }, ...Object.fromEntries(commands) };
  const all = await race(contenders, size.jobs > FULL.jobs / 4 ? 1 : ROUNDS, bench.env);
  console.error(`        ${await serverMemory(plane)}`);
  const shape = new Intl.ListFormat('en-GB').format(
    ['pods', 'jobs', 'nodes'].map((noun) => `${size[noun].toLocaleString('en')} ${noun}`),
  );
  const rows = Object.keys(SCANS).flatMap((command) => {
    const [work, results] = [`\`${command} -A\`, ${shape}`, byBuild((build) => all[`${command} ${build}`])];
    const peaks = BUILDS.map((build) => judged(memory(results[build]), results[build].megabytes < MAX_MEGABYTES));
    return [
      ratioRow({ work, results, label: 'bare read', baseline: all.bare, target: '1.5×', limits: both(1.5) }),
      [`${work}, peak memory`, `bare read: ${memory(all.bare)}`, ...peaks, '1.5 GB'],
    ];
  });
  const score = (program) => scoreDoctor([...program, 'doctor', '-A'], bench.env, size.jobs, [], FIRST_JOB);
  return [...rows, await faultRow(bench, `\`doctor -A\`, ${shape}`, score)];
}
