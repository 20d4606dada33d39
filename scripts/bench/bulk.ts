// Verbs that change many objects at once, beside kubectl making the same writes with no copy and no check.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { collectionPath } from '../harness/api.ts';
import { container, RUNNING, tfJob, WORKER_TEMPLATE, workerPod } from '../harness/fixtures.ts';
import { LARGE_NAMESPACE as namespace } from './jobs.ts';
import { inParallel, range } from './load.ts';
import { both, runOnce } from './measure.ts';
import { BUILDS, judged, ratioRow } from './table.ts';

/** The garbage collector would delete the orphans itself. */
export const BULK_CLUSTER = { controllers: ['-garbagecollector'], nodes: [] };
const MAX_REQUESTS_EACH = 8;
const POD_COUNT_OF_GONE_JOB = 4;

const jobWith = (name, value) =>
  tfJob(name, { namespace, spec: { containers: [{ ...container('tensorflow'), env: [{ name: 'USE_AMP', value }] }] } });

export const VERBS = [
  {
    args: ['delete', '--orphans'],
    noun: 'pods',
    kubectl: ['delete', '--wait=false'],
    create(api, index) {
      const gone = jobWith(`gone-${Math.floor(index / POD_COUNT_OF_GONE_JOB)}`, 'true');
      const owner = { ...gone, metadata: { ...gone.metadata, uid: randomUUID() } };
      return api.create(workerPod(owner, index % POD_COUNT_OF_GONE_JOB));
    },
    isDone: (live) => !live,
  },
  {
    args: ['fix', '--all'],
    noun: 'jobs',
    kubectl: [
      ...['patch', '--type=json', '-p'],
      JSON.stringify([{ op: 'replace', path: `${WORKER_TEMPLATE}/spec/containers/0/env/0/value`, value: 'true' }]),
    ],
    /** It has a running pod, so there is something to watch after the change. */
    async create(api, index) {
      const job = await api.create(jobWith(`bad-${index}`, true));
      await api.patch(job, { status: RUNNING }, { subresource: '/status' });
      await api.create(workerPod({ ...job, spec: jobWith('', 'true').spec }));
      return job;
    },
    isDone: (live) => live.spec.tfReplicaSpecs.Worker.template.spec.containers[0].env[0].value === 'true',
  },
];

/** One run, on new objects and with an empty history. `wordsFor` gets a file that names the objects. */
export async function changeAll({ env }, { api }, verb, size, wordsFor) {
  const objects = await inParallel(range(0, size), (index) => verb.create(api, index));
  const state = mkdtempSync(join(env.HOME, 'state-'));
  const items = objects.map(({ apiVersion, kind, metadata: { name } }) => ({ apiVersion, kind, metadata: { name } }));
  writeFileSync(join(state, 'objects.json'), JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  const words = [...wordsFor(join(state, 'objects.json')), '-n', namespace];
  const run = await runOnce(words, { ...env, XDG_STATE_HOME: state });
  const left = new Map((await api.get(collectionPath(objects[0]))).items.map((live) => [live.metadata.uid, live]));
  if (run.status !== 0 || !objects.every(({ metadata }) => verb.isDone(left.get(metadata.uid)))) {
    throw new Error(`${words.join(' ')} exited with ${run.status}, or left work undone:\n${run.stderr().slice(-2000)}`);
  }
  const job = jobWith('any', '');
  for (const sample of [job, workerPod(job)]) await api.send('DELETE', collectionPath(sample));
  return { ...run, requests: run.stderr().match(/^[A-Z]+ https:/gm)?.length };
}

export async function bulkChanges(bench, plane, usualSize) {
  const rows = [];
  for (const verb of VERBS) {
    for (const size of [usualSize, 10 * usualSize]) {
      const measure = (wordsFor) => changeAll(bench, plane, verb, size, wordsFor);
      const baseline = await measure((file) => [bench.kubectl, ...verb.kubectl, '-f', file]);
      const results = {};
      for (const build of BUILDS)
        results[build] = await measure(() => [...bench.builds[build], ...verb.args, '--yes', '-v', '1']);
      const work = `\`${verb.args.join(' ')}\`, ${size.toLocaleString('en')} ${verb.noun}`;
      const each = BUILDS.map((build) => results[build].requests / size);
      rows.push(
        ratioRow({
          work,
          label: `\`kubectl ${verb.kubectl[0]}\``,
          baseline,
          results,
          target: '',
          limits: both(Infinity),
        }),
        [
          ...[`${work}, requests for each`, ''],
          ...each.map((requests) => judged(requests.toFixed(1), requests <= MAX_REQUESTS_EACH)),
          String(MAX_REQUESTS_EACH),
        ],
      );
    }
  }
  return rows;
}
