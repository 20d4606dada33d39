import type { InferredFlags } from '@oclif/core/interfaces';
import { EXIT, UserError } from '../base/errors.ts';
import type { JsonObject } from '../base/json/value.ts';
import { printable } from '../base/text/printable.ts';
import { type Disclosure, Quoter } from '../base/text/quoter.ts';
import { Cluster } from '../cluster/cluster.ts';
import { resolveConnection, withoutLogin } from '../cluster/connection.ts';
import type { Observer } from '../cluster/transport.ts';
import { type Gzipped, readFilesAndDumps } from '../files/read.ts';
import { buildInventory, type Context, contextOf, type Inventory, type Query } from '../inventory/inventory.ts';
import { parseSelection } from '../inventory/selection.ts';
import { groupOf } from '../kube/metadata.ts';
import { resourceId } from '../kube/resources.ts';
import { isGoTime } from '../kube/time.ts';
import { readConfig } from '../services/config.ts';
import { summariseJobs } from '../services/job-summary.ts';
import { readCluster } from '../sources/cluster.ts';
import { readManifests, sourceOfFiles } from '../sources/files.ts';
import { type LookAhead, readNamedJobs } from '../sources/named-jobs.ts';
import { isCustom, kindsAmong, kindsServedBy, kindWordsIn, registryWith, type Served } from '../sources/other-kinds.ts';
import { openReplyCache } from '../store/reply-cache.ts';
import type { connectionFlags, fileFlags, manifestFlag, probeFlag, selectionFlags } from './flags.ts';
import type { Terminal } from './terminal.ts';

export type SessionFlags = Partial<
  InferredFlags<
    typeof connectionFlags & typeof selectionFlags & typeof fileFlags & typeof manifestFlag & typeof probeFlag
  >
> & { log?: string; output?: string };

export interface Invocation {
  words: readonly string[];
  flags: SessionFlags;
  terminal: Terminal;
  jobsOnly?: boolean;
  /** Changes what is asked for before a cluster is read. */
  narrow?: (cluster: Cluster, query: Query) => Promise<Query>;
  lookAhead?: LookAhead;
}

// Scripts need every value, and code scanning shows SARIF to people who may not read the job.
const DISCLOSURES = new Map<string | undefined, Disclosure>([
  ['json', 'all'],
  ['yaml', 'all'],
  ['sarif', 'none'],
]);

// Suggested commands repeat what selects the cluster and the user, but never a credential.
const REPEATED_FLAGS = ['kubeconfig', 'context', 'cluster', 'user', 'server', 'as', 'as-uid', 'as-group'] as const;

const repeatedFlags = (flags: SessionFlags): string[] =>
  REPEATED_FLAGS.flatMap((name) => [flags[name] ?? []].flat().flatMap((value) => [`--${name}`, value]));

/** Connects, runs `use`, and closes the connections, whatever happens. */
export async function withCluster(
  { flags, terminal }: Invocation,
  use: (cluster: Cluster) => Promise<number>,
): Promise<number> {
  if (flags.now !== undefined) throw new UserError('--now needs -f', ['A cluster is judged by its own clock.']);
  const warnings = new Set<string>();
  const observer: Observer = {
    warning(text) {
      if (!warnings.has(text))
        terminal.notice([
          `${terminal.noticeStyle.yellow('Warning:')} ${printable(new Quoter(terminal.noticeStyle).text(text))}`,
        ]);
      warnings.add(text);
    },
    trace: flags.v ? (line) => terminal.notice([printable(line)]) : undefined,
  };
  const cache = openReplyCache(flags['cache-dir'], terminal.env);
  const cluster = new Cluster(resolveConnection(flags, terminal.env), observer, cache);
  try {
    const status = await use(cluster);
    return flags['warnings-as-errors'] && warnings.size > 0 ? Math.max(status, EXIT.problems) : status;
  } finally {
    await cluster.client.close();
  }
}

/** `objects` are those of the files, when there is no cluster, and `otherKinds` those that a snapshot was taken with. */
export async function queryFor(
  { words, flags, terminal, jobsOnly }: Invocation,
  cluster?: Cluster,
  objects: readonly JsonObject[] = [],
  otherKinds: Served[] = [],
): Promise<Query> {
  const config = readConfig(terminal.env);
  const kindWords = [...config.kinds, ...kindWordsIn(words, flags.kind), ...otherKinds.map(resourceId)];
  const registry = await registryWith(kindWords, () =>
    cluster ? kindsServedBy(cluster) : [...otherKinds, ...kindsAmong(objects)],
  );

  return {
    registry,
    selection: { ...parseSelection(registry, words, flags.kind, flags.selector), jobsOnly },
    namespace: flags['all-namespaces'] ? undefined : (cluster?.connection.namespace ?? (flags.namespace || undefined)),
    manifests: await readManifests(flags.manifest ?? [], terminal.host, registry),
    reader: {
      exemptions: config.ignore,
      disclosure: DISCLOSURES.get(flags.output) ?? terminal.style.disclosure,
      sourceFlags: cluster
        ? repeatedFlags({ ...flags, server: flags.server && withoutLogin(flags.server) })
        : [
            ...(flags.filename ?? []).flatMap((file) => ['-f', file]),
            ...(flags.recursive ? ['-R'] : []),
            ...(flags.now ? ['--now', flags.now] : []),
          ],
    },
  };
}

/** The time at which files are judged. */
export function timeOfFiles({ flags: { now }, terminal }: Invocation): number {
  if (now === undefined) return terminal.host.now();
  if (isGoTime(now) && !Number.isNaN(Date.parse(now))) return Date.parse(now);
  throw new UserError(`--now takes a time such as 2026-01-31T12:00:00Z, not "${now}"`);
}

/** A scan `forReport` may leave out whatever has no bearing on the findings. */
export async function scanCluster(
  { flags, terminal, lookAhead }: Invocation,
  cluster: Cluster,
  query: Query,
  forReport = false,
): Promise<Context> {
  let objects = 0;
  const status = (): string =>
    objects > 0 ? `Reading the cluster: ${objects} objects...` : 'Waiting for the cluster...';
  const options = { onObject: () => objects++, lean: forReport, probe: !flags['no-probe'] };
  // A log may be about any job.
  const narrowly = forReport && flags.log === undefined;
  const read = async (): Promise<Inventory> =>
    (narrowly ? await readNamedJobs(cluster, query, options, haveAllTheirPods, lookAhead) : undefined) ??
    buildInventory(await readCluster(cluster, query, options), query);
  return contextOf(await terminal.withProgress(status, read()));
}

function haveAllTheirPods(inventory: Inventory): boolean {
  return summariseJobs(inventory, []).every(({ pods }) => !!pods.desired && pods.existing === pods.desired);
}

/**
 * Reads the files that `-f` names, or else the cluster, and `alongside` that whatever else the command needs from it.
 * A partial read exits with 2, after `use` has printed the rest.
 */
export async function withJobs<Extra>(
  invocation: Invocation,
  use: (context: Context, extra?: Extra) => Promise<number>,
  alongside?: (cluster: Cluster, query: Query) => Promise<Extra>,
): Promise<number> {
  const finish = async (context: Context, extra?: Extra): Promise<number> => {
    const status = await use(context, extra);
    return context.inventory.source.incomplete ? EXIT.couldNotRun : status;
  };
  const { filename, recursive } = invocation.flags;
  if (!filename) {
    return withCluster(invocation, async (cluster) => {
      const asked = await queryFor(invocation, cluster);
      const query = (await invocation.narrow?.(cluster, asked)) ?? asked;
      const [context, extra] = [scanCluster(invocation, cluster, query, true), alongside?.(cluster, query)];
      // If both fail, the scan says better what is wrong.
      extra?.catch(() => undefined);
      return finish(await context, await extra);
    });
  }
  const { manifest, log } = invocation.flags;
  if ([filename, manifest, log].filter((paths) => [paths].flat().includes('-')).length > 1) {
    throw new UserError('only one of -f, --manifest and --log can read standard input', ['Give the others a file.']);
  }
  const { files, problems, logs, gzipped } = await readFilesAndDumps(filename, invocation.terminal.host, recursive);
  if (gzipped) return finish(await snapshotContext(invocation, gzipped));
  const source = {
    ...sourceOfFiles(files, problems, timeOfFiles(invocation), logs),
    isTimeGiven: !!invocation.flags.now,
  };
  const query = await queryFor(invocation, undefined, source.objects);
  return finish(contextOf(buildInventory(source, query)));
}

export async function snapshotContext(invocation: Invocation, file: Gzipped): Promise<Context> {
  const { readSnapshot } = await import('./snapshot-input.ts');
  return readSnapshot(invocation, file, (selecting, kinds) => queryFor(selecting, undefined, [], kinds));
}

export function noJobsNotice({ source, query, skipped }: Inventory): string {
  const where = query.namespace
    ? `in namespace ${query.namespace}`
    : !source.hasCluster
      ? 'in the files'
      : 'in any namespace';
  const bare =
    source.servesNoKind && !query.selection.kindsNamed
      ? ' This cluster serves none of the custom kinds that kubectl mljob knows.'
      : '';
  const hasOthers = !source.hasCluster && source.objects.some((object) => isCustom({ group: groupOf(object) }));
  const hint = hasOthers ? ' Another custom resource is checked when it is named with --kind PLURAL.GROUP.' : '';
  return printable(`No jobs found ${where}${skipped.length > 0 ? ', among what could be read' : ''}.${bare}${hint}`);
}
