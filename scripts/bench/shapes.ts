// Inputs of awkward shapes, each at its usual size and at ten times that.
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DENSE, DENSE_BYTES } from './dense.ts';
import { forEachBuild, race, runOnce } from './measure.ts';
import { crashingPods, faultsInOneJob, halfBroken, manyDocuments, waitingAmongNodes } from './shaped-files.ts';
import { judged, memory, time } from './table.ts';

const ROUNDS = 3;
const MAX_GROWTH = 11;
const MAX_DENSE_MEGABYTES = 500;

const number = (amount) => amount.toLocaleString('en');

function inputOf({ env }, text) {
  const path = join(env.HOME, 'input');
  writeFileSync(path, text);
  return path;
}

/** For each build, the medians of each command, with the size of its output. A command is its status and its words. */
function measure(bench, text, commands, rounds) {
  const path = inputOf(bench, text);
  return forEachBuild(bench, async (program) => {
    const results = [];
    for (const [status, ...args] of commands) {
      let bytes = 0;
      const only = { words: [...program, ...args, '-f', path], status };
      const medians = await race({ only }, rounds, bench.env, (run) => (bytes = statSync(run.stdoutPath).size));
      results.push({ ...medians.only, bytes });
    }
    return results;
  });
}

const atBothSizes = async (bench, make, size, commands) => [
  await measure(bench, make(size), commands, ROUNDS),
  await measure(bench, make(10 * size), commands, 1),
];

function growthRow(work, [usual, tenfold]) {
  const cells = tenfold.map(([result], build) => {
    const growth = result.milliseconds / usual[build][0].milliseconds;
    return judged(`${growth.toFixed(1)}× from ${time(usual[build][0])}; ${memory(result)}`, growth <= MAX_GROWTH);
  });
  return [`${work}, and ten times as many`, '', ...cells, `${MAX_GROWTH}×`];
}

async function blockers(bench) {
  const sizes = await atBothSizes(bench, halfBroken, 2000, [[1, 'doctor', '-o', 'json']]);
  const outputOf = ([{ bytes }]) => `${(bytes / 1e6).toFixed(0)} MB`;
  const cells = sizes[1].map((tenfold, build) =>
    judged(
      `${outputOf(sizes[0][build])} → ${outputOf(tenfold)}`,
      tenfold[0].bytes <= MAX_GROWTH * sizes[0][build][0].bytes,
    ),
  );
  return [
    growthRow('`doctor -o json`, 2,000 jobs of which half block the rest', sizes),
    ['The same, size of the output', '', ...cells, `${MAX_GROWTH}×`],
  ];
}

async function fixes(bench) {
  const sizes = await atBothSizes(bench, manyDocuments, 600, [
    [0, 'fix'],
    [1, 'doctor'],
  ]);
  const cell = ([fix, doctor]) => {
    const ratio = fix.milliseconds / doctor.milliseconds;
    return judged(`${time(fix)}, ${ratio.toFixed(2)}×`, ratio <= 2);
  };
  return sizes.map((builds, index) => [
    `\`fix -f\`, ${number(600 * 10 ** index)} documents`,
    '`doctor -f` of the same build',
    ...builds.map(cell),
    '2×',
  ]);
}

async function nodes(bench) {
  const sizes = await atBothSizes(bench, waitingAmongNodes, 5000, [[0, 'doctor']]);
  const work = '`doctor -f`, 1,000 waiting jobs on 5,000 nodes';
  const cells = sizes[0].map(([result]) => judged(time(result), result.milliseconds <= 3000));
  return [[work, '', ...cells, '3 s'], growthRow(work, sizes)];
}

/** Gives the worst of all the shapes. Each must get an answer, or a refusal that names a limit or a line. */
async function dense(bench, bytes) {
  const runs = [];
  for (const [shape, make] of Object.entries(DENSE)) {
    const path = inputOf(bench, make(bytes));
    runs.push(
      await forEachBuild(bench, async (program) => {
        const run = await runOnce([...program, 'doctor', '-f', path], bench.env);
        if (![0, 1].includes(run.status) && !(run.status === 2 && /input:\d+/.test(run.stderr())))
          throw new Error(`the ${shape} exited with ${run.status}:\n${run.stderr()}`);
        return run;
      }),
    );
  }
  const cells = runs[0].map((_, build) => {
    const most = (unit) => Math.max(...runs.map((builds) => builds[build][unit]));
    const worst = { milliseconds: most('milliseconds'), megabytes: most('megabytes') };
    return judged(`${time(worst)}; ${memory(worst)}`, worst.megabytes < MAX_DENSE_MEGABYTES);
  });
  return [
    `\`doctor -f\`, the worst of ${runs.length} dense files of ${bytes / 1e6} MB`,
    '',
    ...cells,
    `${MAX_DENSE_MEGABYTES} MB`,
  ];
}

export async function shapeRows(bench) {
  const doctor = [[1, 'doctor']];
  return [
    ...(await blockers(bench)),
    ...(await fixes(bench)),
    ...(await nodes(bench)),
    growthRow('`doctor -f`, 2,000 crashing pods of one job', await atBothSizes(bench, crashingPods, 2000, doctor)),
    growthRow('`doctor -f`, 2,000 faults in one job', await atBothSizes(bench, faultsInOneJob, 2000, doctor)),
    await dense(bench, DENSE_BYTES),
    await dense(bench, 10 * DENSE_BYTES),
  ];
}
