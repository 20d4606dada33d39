import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { startControlPlane } from '../../scripts/harness/control-plane.ts';
import { casePath, objectsIn, recording } from '../../scripts/harness/fixtures.ts';
import { inTerminal } from '../../scripts/harness/pty.ts';
import { RECORDED_CRDS } from '../../scripts/harness/recorded-crds.ts';
import { replay } from '../../scripts/harness/replay.ts';
import { mljobJson, ROOT, runProgram, scratchDirectory } from '../../scripts/harness/run.ts';
import { waitFor } from '../../scripts/harness/wait.ts';
import { requireWithinLimit } from '../../scripts/release/archive.ts';

const scratch = scratchDirectory();
const inScratch = (...parts) => join(scratch.path, ...parts);
const CLONE = inScratch('clone');
// The settings of the `npm test` that runs us must not leak into these installs.
const CLEAN_ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(package|lifecycle|config_(local_prefix|prefix|loglevel))/.test(name),
  ),
);
const exec = (cwd, program, ...args) =>
  execFileSync(program, args, { cwd, env: CLEAN_ENV, encoding: 'utf8', stdio: 'pipe' });
const FOUND = { status: 1, stdout: expect.stringContaining('MPIJob team-a/bad-env') };
let plane;

/** Runs `kubectl mljob …` with only these directories on the PATH. */
const kubectl = (directories, args, cwd = scratch.path) =>
  runProgram([plane.binaries.kubectl, ...args], {
    kubeconfig: plane.kubeconfig,
    cwd,
    env: { PATH: directories.join(':') },
  });
const withPrefix = (prefix) => [inScratch(prefix, 'bin'), process.env.PATH];

beforeAll(async () => {
  plane = await startControlPlane({ crds: RECORDED_CRDS });
  await replay(plane.api, recording('poison-mpi-v0.2.2'));
  // A repository of the working tree, so that what is tested is not merely what was last committed.
  for (const name of [
    'bin',
    'commands',
    'scripts',
    'src',
    'LICENSE',
    'README.md',
    'package.json',
    'package-lock.json',
    'tsconfig.json',
  ]) {
    cpSync(join(ROOT, name), join(CLONE, name), { recursive: true });
  }
  exec(
    CLONE,
    'sh',
    '-c',
    'git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm test',
  );
});

afterAll(async () => {
  await plane?.stop();
  scratch.remove();
});

test('the git URL installs, and runs through kubectl', async () => {
  exec(
    scratch.path,
    'npm',
    'install',
    '--global',
    '--install-links',
    '--prefer-offline',
    '--prefix',
    inScratch('from-git'),
    `git+file://${CLONE}`,
  );
  expect(await kubectl(withPrefix('from-git'), ['mljob', 'doctor', '-A'])).toMatchObject(FOUND);
}, 400_000);

describe('the npm tarball', () => {
  beforeAll(() => {
    symlinkSync(join(ROOT, 'node_modules'), join(CLONE, 'node_modules'));
    const tarball = exec(CLONE, 'npm', 'pack', '--silent').trim().split('\n').at(-1);
    exec(scratch.path, 'npm', 'install', '--global', '--prefix', inScratch('from-tarball'), join(CLONE, tarball));
  });

  test('installs, and runs through kubectl', async () => {
    expect(await kubectl(withPrefix('from-tarball'), ['mljob', 'doctor', '-A'])).toMatchObject(FOUND);
  });

  test.each([
    [['de'], ['describe', 'delete']],
    [['doctor', '--fail'], ['--fail-on']],
    [
      ['doctor', '--fail-on', ''],
      ['error', 'warning', 'never'],
    ],
    [
      ['doctor', '-n', 'team'],
      ['team-a', 'team-b'],
    ],
    [
      ['fix', '-n', 'team-b', ''],
      ['after', 'before'],
    ],
    [['fix', '-A', 'mpijob/ba'], ['mpijob/bad-env']],
    [['fix', '--context', 'nope', ''], []],
  ])('lets kubectl complete %j', async (words, candidates) => {
    const { stdout } = await kubectl(withPrefix('from-tarball'), ['__complete', 'mljob', ...words]);
    expect(stdout.trim().split('\n')).toEqual([...candidates, ':4']);
  });

  test('the example hook refuses a commit of a bad job, and no other', async () => {
    const repository = inScratch('repository');
    exec(scratch.path, 'git', 'init', '-q', repository);
    cpSync(join(ROOT, 'examples/pre-commit'), join(repository, '.git/hooks/pre-commit'));
    symlinkSync(plane.binaries.kubectl, inScratch('from-tarball/bin/kubectl'));
    const commit = (name, content) => {
      scratch.write(`repository/${name}`, content);
      const script = 'git add . && git -c user.name=test -c user.email=test@example.com commit -qm test';
      return runProgram(['sh', '-c', script], { cwd: repository, env: { PATH: withPrefix('from-tarball').join(':') } });
    };
    expect(await commit('values.yaml', 'a: {{ b }}')).toMatchObject({ status: 0 });
    expect(await commit('my job.yaml', readFileSync(casePath('mpijob-env-bool')))).toMatchObject({
      status: 1,
      output: expect.stringContaining('my job.yaml:26'),
    });
  });
});

describe('the release archive', () => {
  const bin = inScratch('unpacked');
  let platform, archive;
  beforeAll(() => {
    const flags = [
      '--host-only',
      '--base-url',
      'https://example.com/dl/',
      '--out',
      inScratch('release'),
      '--manifest',
      inScratch('plugin.yaml'),
    ];
    archive = exec(ROOT, process.execPath, '--import', 'tsx', 'scripts/release/release.ts', ...flags).trim();
    [platform] = parse(readFileSync(inScratch('release/mljob.yaml'), 'utf8')).spec.platforms;
    mkdirSync(bin);
    exec(bin, 'tar', '-xzf', archive);
  }, 400_000);

  test('is the one that the manifest describes', () => {
    expect(platform).toMatchObject({
      sha256: createHash('sha256').update(readFileSync(archive)).digest('hex'),
      uri: `https://example.com/dl/${archive.split('/').at(-1)}`,
    });
    expect(exec(bin, 'tar', '-tzf', archive).trim().split('\n')).toEqual([
      platform.bin,
      'LICENSE',
      'THIRD-PARTY-NOTICES.txt',
    ]);
    expect(readFileSync(join(bin, 'THIRD-PARTY-NOTICES.txt'), 'utf8')).toMatch(
      /@kubernetes\/client-node.*\nink .*\nyaml .*Bun/s,
    );
  });

  test('is at most 60 MB, and a larger one is refused', () => {
    expect(readFileSync(archive).length).toBeLessThanOrEqual(60e6);
    expect(() => requireWithinLimit('big.tar.gz', { length: 60.1e6 })).toThrow('big.tar.gz would be 60.1 MB');
  });

  test('runs with no Node on the PATH, whatever files the working directory has', async () => {
    mkdirSync(inScratch('trap'));
    scratch.write('trap/.env', 'FORCE_COLOR=1\n');
    scratch.write('trap/bunfig.toml', 'preload = ["./trap.js"]\n');
    scratch.write('trap/trap.js', 'process.exit(77);');
    const result = await kubectl([bin], ['mljob', 'doctor', '-A'], inScratch('trap'));
    expect(result).toMatchObject(FOUND);
    expect(result.stdout).not.toContain('\x1b');
  });

  test('reads a reply that is larger than an HTTP/2 window', async () => {
    const containers = [{ name: 'main', image: 'example.com/main:1', args: ['x'.repeat(1e6)] }];
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { generateName: 'large-', namespace: 'default' } };
    for (let index = 0; index < 10; index++) await plane.api.create({ ...pod, spec: { containers } });
    const result = await kubectl([bin], ['mljob', 'list', '--disable-compression', '--request-timeout=20s']);
    await plane.api.send('DELETE', '/api/v1/namespaces/default/pods');
    expect(result).toMatchObject({ status: 0, stderr: 'No jobs found in namespace default.\n' });
  });

  test('opens the interactive screen', async () => {
    const terminal = inTerminal(['repair', '-A'], {
      kubeconfig: plane.kubeconfig,
      env: { PATH: bin },
      program: [join(bin, platform.bin)],
    });
    try {
      expect(await terminal.sees(/Blocked by/)).toContain('bad-env');
    } finally {
      terminal.close();
    }
  });
});

test('the example role is enough for doctor', async () => {
  const role = await plane.api.create(objectsIn(readFileSync(join(ROOT, 'examples/read-only-role.yaml'), 'utf8'))[0]);
  const roleRef = { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: role.metadata.name };
  await plane.api.create({
    ...role,
    kind: 'ClusterRoleBinding',
    metadata: { name: 'viewer' },
    rules: undefined,
    roleRef,
    subjects: [{ kind: 'User', name: 'bob' }],
  });
  const kubeconfig = plane.kubeconfigFor({ user: { token: plane.tokens.bob } });
  await waitFor(
    'the binding',
    async () =>
      (
        await runProgram([plane.binaries.kubectl, 'auth', 'can-i', 'list', 'pods', '--cache-dir', scratch.path], {
          kubeconfig,
        })
      ).status === 0,
  );
  expect(await mljobJson(['doctor', '-A'], { kubeconfig })).toMatchObject({ status: 1, skipped: [] });
});
