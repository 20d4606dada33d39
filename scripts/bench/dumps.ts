// A cluster at Kubernetes' stated limits, read from what `kubectl get -A -o json` printed.
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DUMPED, writeDump } from './cluster-dump.ts';
import { both, byBuild, plugins, race, sibling } from './measure.ts';
import { BUILDS, judged, memory, ratioRow, time } from './table.ts';

const [JOBS, NODES] = [20_000, 5000];
const MAX_MEGABYTES = 1500;
const STATUSES = { doctor: 1, usage: 0 };

/** Speed must never cost a finding. One job in a hundred has a fault, and each fault is one error. */
function checkErrors({ words, stdout }, jobs) {
  if (words.includes('doctor') && !stdout().includes(`Checked ${jobs} jobs: ${jobs / 100} errors`))
    throw new Error(`${words.join(' ')} did not report the planted faults`);
}

async function measure(bench, jobs, nodes) {
  const path = join(bench.env.HOME, 'dump.json');
  const { Pod: pods } = writeDump(path, jobs, nodes);
  const commands = Object.entries(STATUSES).flatMap(([command, status]) =>
    Object.entries(plugins(bench, [command, '-A', '-f', path, '--now', DUMPED], status)).map(([build, contender]) => [
      `${command} ${build}`,
      contender,
    ]),
  );
  const contenders = { bare: { words: [...sibling('bare-dump.js'), path] }, ...Object.fromEntries(commands) };
  const results = await race(contenders, 1, bench.env, (run) => checkErrors(run, jobs));
  const size = `${(statSync(path).size / 1e9).toFixed(1)} GB with ${pods.toLocaleString('en')} pods`;
  rmSync(path);
  return { ...results, size };
}

export async function dumpRows(bench) {
  const tenth = await measure(bench, JOBS / 10, NODES / 10);
  const full = await measure(bench, JOBS, NODES);
  const growthOf = (name) => full[name].milliseconds / tenth[name].milliseconds;
  const growthCell = (name) => `${growthOf(name).toFixed(1)}× from ${time(tenth[name])}`;
  return Object.keys(STATUSES).flatMap((command) => {
    const [work, results] = [`\`${command} -A -f\``, byBuild((build) => full[`${command} ${build}`])];
    const names = BUILDS.map((build) => `${command} ${build}`);
    return [
      ratioRow({
        ...{ work: `${work}, ${full.size}`, label: 'bare read', baseline: full.bare, results },
        ...{ target: '1.5×', limits: both(1.5) },
      }),
      [
        `${work}, peak memory`,
        `bare read: ${memory(full.bare)}`,
        ...names.map((name) => judged(memory(full[name]), full[name].megabytes <= MAX_MEGABYTES)),
        `${MAX_MEGABYTES} MB`,
      ],
      [
        `${work}, ten times the dump`,
        `bare read: ${growthCell('bare')}`,
        ...names.map((name) => judged(growthCell(name), growthOf(name) <= 11)),
        '11×',
      ],
    ];
  });
}
