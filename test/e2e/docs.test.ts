// The commands that the docs show, run as they stand against the scene of the demo.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadScene } from '../../scripts/demo-scene.ts';
import { startControlPlane } from '../../scripts/harness/control-plane.ts';
import { casePath, objectsIn, recordingPath, RUNNING, tfJob, workerPod } from '../../scripts/harness/fixtures.ts';
import { TRAINING } from '../../scripts/harness/incidents.ts';
import { logEntry, startKubelet } from '../../scripts/harness/kubelet.ts';
import { rankedJob, STATES } from '../../scripts/harness/ranks.ts';
import { RECORDED_CRDS } from '../../scripts/harness/recorded-crds.ts';
import { grant, markRunning } from '../../scripts/harness/replay.ts';
import { mljob, ROOT, scratchDirectory } from '../../scripts/harness/run.ts';
import { COMMANDS } from '../../src/cli/catalogue.ts';

const RECIPES = 'docs/operator-stuck.md';
const PAGES = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => `docs/${name}`)].filter((page) =>
  page.endsWith('.md'),
);
const scratch = scratchDirectory();
let plane;

function commandsOn(page) {
  const blocks = [...readFileSync(join(ROOT, page), 'utf8').matchAll(/```sh\n(.*?)```/gs)].map(([, block]) => block);
  return blocks.flatMap((block) =>
    [...block.matchAll(/^kubectl mljob (.*?)(?: +[#>|] .*)?$/gm)].map(([, line]) => line),
  );
}

/** `answer` stands in for the user at the prompt of a command that has one. */
async function run(line, answer, { kubeconfig = plane.kubeconfig, cwd = scratch.path, state = 'recipes' } = {}) {
  const words = line.match(/'[^']*'|\S+/g).map((word) => word.replace(/^'|'$/g, ''));
  const asks =
    (await COMMANDS.get(words[0])?.())?.default.flags.yes && !/--list|^guard \S+$|^fix -f (?!.*--write)/.test(line);
  const env = { XDG_STATE_HOME: join(plane.directory, state) };
  return mljob([...words, ...(asks ? [answer] : [])], { kubeconfig, cwd, env });
}

beforeAll(async () => {
  plane = await startControlPlane({ crds: RECORDED_CRDS });
  await loadScene(plane.api);
  cpSync(recordingPath('poison-mpi-v0.2.2', 'operator.log'), join(scratch.path, 'operator.log'));
  cpSync(recordingPath('poison-mpi-v0.2.2'), join(scratch.path, 'dump.yaml'));
  for (const file of ['job.yaml', 'jobs/job.yaml', 'manifests/team/job.yaml'])
    cpSync(casePath('mpijob-env-bool'), join(scratch.path, file));
});
afterAll(async () => {
  scratch.remove();
  await plane?.stop();
});

describe('the examples', () => {
  const lines = [...new Set(PAGES.filter((page) => page !== RECIPES).flatMap(commandsOn))];
  const opensScreen = (line) => line.startsWith('repair');
  const CHECKS = /^(doctor|diff-pods)/;
  // A failed job is a warning, and so are these orphans.
  const CHECKS_THAT_PASS = /^doctor (finetune$|--only orphan)/;
  const NEEDS_A_QUARANTINE = /^(restore|undo)|--discard/;
  const named = [];
  let kubelet;

  /** The objects that the examples name, besides those of the scene. */
  beforeAll(async () => {
    const { api } = plane;
    const create = async (object) => named[named.push(await api.create(object)) - 1];
    const [broken] = objectsIn(readFileSync(casePath('mpijob-env-bool'), 'utf8'));
    await create({ ...broken, metadata: { name: 'allreduce', namespace: 'team-a' } });
    await create({ ...tfJob('train'), spec: { ...tfJob('train').spec, runPolicy: { cleanPodPolicy: 'None' } } });
    const ownerless = workerPod(await create(tfJob('ranker')));
    delete ownerless.metadata.ownerReferences;
    await create(ownerless);

    const manifest = tfJob('profiled', { spec: { shareProcessNamespace: true } });
    mkdirSync(join(scratch.path, 'profiled'));
    scratch.write('profiled/job.yaml', JSON.stringify(manifest));
    const profiled = await api.patch(await create(manifest), { status: RUNNING }, { subresource: '/status' });
    const lacking = workerPod(profiled);
    delete lacking.spec.shareProcessNamespace;
    await markRunning(api, await create(lacking));

    await grant(api, 'alice', 'team-a', [{ apiGroups: ['*'], resources: ['*'], verbs: ['list', 'get'] }]);

    kubelet = await startKubelet(plane);
    await kubelet.addNode('node-1');
    const entries = [logEntry('ModuleNotFoundError: No module named yaml\n')];
    for (const [name, namespace] of [
      ['finetune', 'default'],
      ['bert', 'default'],
      ['bert', 'team-a'],
    ]) {
      const { job, addRank, setCondition } = await rankedJob(plane, kubelet, { name, namespace, ranks: 2 });
      named.push(job);
      for (const rank of [0, 1])
        named.push((await addRank(rank, { node: 'node-1', state: STATES.exited(1), entries })).pod);
      await setCondition('Failed');
    }
    writeDump('cluster-dump', 'finetune');
    writeDump('dump', 'bert');
  });

  /** A failed run, under the name that an example gives it. */
  function writeDump(directory, name) {
    const rename = (text) => text.replaceAll('elm-ranker', name);
    for (const file of readdirSync(join(TRAINING, 't05'), { recursive: true }).filter((path) => path.includes('.'))) {
      const path = join(directory, rename(file));
      mkdirSync(dirname(join(scratch.path, path)), { recursive: true });
      scratch.write(path, rename(readFileSync(join(TRAINING, 't05', file), 'utf8')));
    }
  }

  afterAll(async () => {
    await kubelet?.stop();
    for (const object of named.toReversed()) await plane.api.remove(object);
  });

  function optionsFor(line) {
    const namespace = line.includes('notebook/lab1') ? 'sub-helm' : undefined;
    const cwd = line.includes('tfjob/profiled') ? join(scratch.path, 'profiled') : scratch.path;
    return { kubeconfig: plane.kubeconfigFor({ namespace, context: 'prod' }), cwd, state: 'examples' };
  }

  test('the output that is shown for `snapshot` is what it prints', async () => {
    const [, line, shown] = /```console\n\$ kubectl mljob (.*?)\n(.*?)```/s.exec(
      readFileSync(join(ROOT, 'docs/snapshots.md'), 'utf8'),
    );
    const { stdout } = await run(line, undefined, optionsFor(line));
    const stable = (text) => text.replace(/\([\d.]+ \w+\)|\d{4}-\S+/g, '').replace(/\s+/g, ' ');
    expect(stable(stdout)).toBe(stable(shown));
  });

  test.each(lines.filter((line) => !opensScreen(line)))('%s', async (line) => {
    const options = optionsFor(line);
    const change = async (step) => expect(await run(step, '--yes', options)).toMatchObject({ status: 0 });
    if (NEEDS_A_QUARANTINE.test(line)) await change('quarantine mpijob/allreduce -n team-a');
    const { status, output } = await run(line, '--dry-run', options);
    if (NEEDS_A_QUARANTINE.test(line)) await change('undo');
    const wanted = CHECKS.test(line) && !CHECKS_THAT_PASS.test(line) ? 1 : 0;
    expect(status === wanted || `exit status ${status}: ${output}`).toBe(true);
  });

  test.each(lines.filter(opensScreen))('%s gets as far as asking for a terminal', async (line) => {
    expect(await run(line)).toMatchObject({ status: 2, stderr: expect.stringContaining('needs a terminal') });
  });
});

test('the recipes work from top to bottom', async () => {
  const transcript = [];
  for (const line of commandsOn(RECIPES)) {
    const { status, stdout, stderr } = await run(line, '--yes');
    const isCheck = /^(doctor|diff-pods)/.test(line);
    expect([line, status <= (isCheck ? 1 : 0) ? 'works' : stderr]).toEqual([line, 'works']);
    transcript.push(stdout);
  }
  for (const fact of [
    /MPIJob team-a\/bad-env \(high confidence\)/,
    /MPIJob team-a\/bad-env decodes/,
    /TFJob team-a\/bad-args is in quarantine/,
    /TFJob team-a\/bad-args decodes/,
    /a dry-run of an undecodable MPIJob is rejected/,
  ]) {
    expect(transcript.join('\n')).toMatch(fact);
  }
});

test('every link between the pages leads somewhere', () => {
  const links = PAGES.flatMap((page) =>
    [...readFileSync(join(ROOT, page), 'utf8').matchAll(/\]\((?!https:)([^)#]+)/g)].map(([, target]) =>
      join(page, '..', target),
    ),
  );
  expect(links.filter((link) => !existsSync(join(ROOT, link)))).toEqual([]);
});
