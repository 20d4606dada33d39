// The benchmark's measurements. Each takes the bench (builds, kubectl, environment) and gives rows of the table.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { KINDS, LARGE_NAMESPACE, manifestOf, pluralOf, SMALL_NAMESPACE } from './jobs.ts';
import { timeKeyPresses } from './key-presses.ts';
import { both, byBuild, forEachBuild, median, plugins, race, readRequests, sibling } from './measure.ts';
import { scoreDiff, scoreDoctor } from './planted.ts';
import { BUILDS, judged, ratioRow, time } from './table.ts';

const SHORT_ROUNDS = 31;
const LONG_ROUNDS = 5;
const KUBECTL_ROUNDS = 3;
const MANIFESTS = 1000;
const SCANS = ['doctor', 'diff-pods'];

const PLURALS = KINDS.map(pluralOf);

export async function smallList(bench) {
  const where = ['-n', SMALL_NAMESPACE];
  const kubectl = { words: [bench.kubectl, 'get', PLURALS.join(), ...where] };
  const results = await race({ kubectl, ...plugins(bench, ['list', ...where]) }, SHORT_ROUNDS, bench.env);
  return [
    ratioRow({
      ...{ work: '`list`, 10 jobs', label: '`kubectl get`', baseline: results.kubectl, results },
      ...{ target: 'compiled 1.5×, Node 4×', limits: { compiled: 1.5, node: 4 } },
    }),
  ];
}

export async function namedJob(bench) {
  const { kind, metadata } = manifestOf(16);
  const job = [`${kind.toLowerCase()}/${metadata.name}`, '-n', LARGE_NAMESPACE];
  const kubectl = { words: [bench.kubectl, 'get', ...job] };
  const results = await race({ kubectl, ...plugins(bench, ['doctor', ...job]) }, SHORT_ROUNDS, bench.env);
  const reads = await forEachBuild(bench, async (program) => {
    const urls = await readRequests([...program, 'doctor', ...job], bench.env);
    const whole = urls.filter((url) => url.pathname.endsWith('/pods') && !url.search.includes('Selector='));
    return judged(`${urls.length}; ${whole.length} list all pods`, whole.length === 0);
  });
  return [
    ratioRow({
      ...{ work: '`doctor JOB`, healthy', label: '`kubectl get`', baseline: results.kubectl, results },
      ...{ target: 'compiled 3×', limits: { compiled: 3 } },
    }),
    ['`doctor JOB`, read requests', '', ...reads, 'none lists all pods'],
  ];
}

/** Times both whole-cluster commands at the cluster's present size. */
export async function scan(bench, { withKubectl }) {
  const paths = [...PLURALS.map((plural) => `/apis/kubeflow.org/v1/${plural}`), '/api/v1/pods'];
  const kubectl = [bench.kubectl, 'get', [...PLURALS, 'pods'].join(), '-A', '-o', 'json'];
  const commands = SCANS.flatMap((command) =>
    Object.entries(plugins(bench, [command, '-A'], 1)).map(([build, contender]) => [`${command} ${build}`, contender]),
  );
  const contenders = {
    bare: { words: [...sibling('bare-read.js'), ...paths] },
    ...Object.fromEntries(commands),
    ...(withKubectl && { kubectl: { words: kubectl, rounds: KUBECTL_ROUNDS } }),
  };
  const results = await race(contenders, LONG_ROUNDS, bench.env);
  const requests = await forEachBuild(bench, (program) => readRequests([...program, 'doctor', '-A'], bench.env));
  return { ...results, requests: requests.map(({ length }) => length) };
}

export function scanRows(tenth, full, addedJobs) {
  const growthOf = (name) => full[name].milliseconds / tenth[name].milliseconds;
  const growthCell = (name) => `${growthOf(name).toFixed(1)}× from ${time(tenth[name])}`;
  const rows = SCANS.flatMap((command) => {
    const [work, results] = [`\`${command} -A\``, byBuild((build) => full[`${command} ${build}`])];
    const kubectl = {
      results,
      label: '`kubectl get -o json`',
      baseline: full.kubectl,
      target: '0.2×',
      limits: both(0.2),
    };
    const growth = BUILDS.map((build) =>
      judged(growthCell(`${command} ${build}`), growthOf(`${command} ${build}`) <= 11),
    );
    return [
      ratioRow({ work, results, label: 'bare read', baseline: full.bare, target: '1.5×', limits: both(1.5) }),
      ratioRow({ ...kubectl, work }),
      ratioRow({ ...kubectl, work: `${work}, peak memory`, unit: 'megabytes' }),
      [`${work}, ten times the jobs`, `bare read: ${growthCell('bare')}`, ...growth, '11×'],
    ];
  });
  // A page holds 500 objects, which is 100 jobs with their pods. Twice that leaves room for evidence.
  const requests = full.requests.map((count, index) =>
    judged(`${tenth.requests[index]} → ${count}`, count - tenth.requests[index] <= addedJobs / 50),
  );
  return [...rows, ['`doctor -A`, read requests at ten times the jobs', '', ...requests, 'grow with pages']];
}

const scoreCell = ({ planted, found, unexpected }) =>
  judged(
    `${found} of ${planted}${unexpected.length > 0 ? `, and ${unexpected.length} others such as ${unexpected[0]}` : ''}`,
    found === planted && unexpected.length === 0,
  );

export async function faultRow(bench, work, score) {
  return [
    `${work}, planted faults found`,
    '',
    ...(await forEachBuild(bench, score)).map(scoreCell),
    'all, and no other',
  ];
}

export async function plantedFaults(bench, jobs) {
  return [
    await faultRow(bench, '`doctor -A`', (program) => scoreDoctor([...program, 'doctor', '-A'], bench.env, jobs)),
    await faultRow(bench, '`diff-pods -A`', (program) => scoreDiff([...program, 'diff-pods', '-A'], bench.env, jobs)),
  ];
}

export async function manifests(bench) {
  const directory = join(bench.env.HOME, 'manifests');
  mkdirSync(directory);
  for (let index = 0; index < MANIFESTS; index++) {
    writeFileSync(join(directory, `run-${index}.yaml`), stringify(manifestOf(index)));
  }
  const args = ['doctor', '-f', directory];
  const bare = { words: [...sibling('bare-parse.js'), directory] };
  const results = await race({ bare, ...plugins(bench, args, 1) }, LONG_ROUNDS, bench.env);
  return [
    ratioRow({
      ...{ work: '`doctor -f`, 1,000 manifests', label: 'parsing alone', baseline: results.bare, results },
      ...{ target: '1.5×', limits: both(1.5) },
    }),
    // These faults show only in pods.
    await faultRow(bench, '`doctor -f`', (program) =>
      scoreDoctor([...program, ...args], bench.env, MANIFESTS, ['dropped', 'crashing', 'unpulled']),
    ),
  ];
}

export async function keyPresses(bench) {
  const cells = await forEachBuild(bench, async (program) => {
    const delays = await timeKeyPresses(program, bench.env.KUBECONFIG);
    const [usual, slowest] = [median(delays), Math.max(...delays)].map((milliseconds) => time({ milliseconds }));
    return judged(`${usual}; slowest ${slowest}`, Math.max(...delays) < 100);
  });
  return [['`repair -A`, from key to frame', '', ...cells, 'slowest 100 ms']];
}
