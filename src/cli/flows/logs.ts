import { EXIT } from '../../base/errors.ts';
import { printable } from '../../base/text/printable.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { LogStreams } from '../../cluster/log-stream.ts';
import { readFilesAndDumps } from '../../files/read.ts';
import { whyNoLog, type ContainerLog, type LogRange, type OnTrouble } from '../../inventory/container-logs.ts';
import { buildInventory, contextOf, type Context, type Inventory, type Query } from '../../inventory/inventory.ts';
import { isFinished, type Job } from '../../inventory/job.ts';
import { describeRef } from '../../kube/metadata.ts';
import { LogPrinter } from '../../output/logs/printer.ts';
import { skippedLines } from '../../output/skipped.ts';
import { readCluster } from '../../sources/cluster.ts';
import { sourceOfFiles } from '../../sources/files.ts';
import { dumpedLines } from '../../sources/logs/dumped-log.ts';
import { JobFollower } from '../../sources/logs/follow-job.ts';
import { LiveLog } from '../../sources/logs/live-log.ts';
import { LogMerge, type Batches } from '../../sources/logs/merge.ts';
import { recordedLines } from '../../sources/logs/recorded-log.ts';
import { queryFor, scanCluster, snapshotContext, timeOfFiles, withCluster } from '../session.ts';
import { showCulprit } from './logs-culprit.ts';
import { LogsOutput } from './logs-output.ts';
import {
  checkFlags,
  checkOneJob,
  doctorCommand,
  filterOf,
  namedJob,
  rangeOf,
  wantedLogs,
  type LogsInvocation,
} from './logs-request.ts';

type Reader = (log: ContainerLog, place: number, options: { range: LogRange; onTrouble: OnTrouble }) => Batches;

export async function runLogs(invocation: LogsInvocation): Promise<number> {
  checkFlags(invocation);
  const { flags, terminal } = invocation;
  if (flags.filename) {
    const {
      files,
      problems,
      logs: dump,
      gzipped,
    } = await readFilesAndDumps(flags.filename, terminal.host, flags.recursive);
    if (gzipped) return showRecordedLogs(invocation, await snapshotContext(invocation, gzipped));
    const source = sourceOfFiles(files, problems, timeOfFiles(invocation), dump);
    const query = await queryFor(invocation, undefined, source.objects);
    checkOneJob(query, flags);
    const read: Reader = (log, place, options) => dumpedLines(log, place, { ...options, dump });
    const context = contextOf(buildInventory(source, query));
    return flags.culprit ? showCulprit(invocation, context) : showLogs(invocation, context, read);
  }
  return withCluster(invocation, async (cluster) => {
    const query = await queryFor(invocation, cluster);
    checkOneJob(query, flags);
    // A previous log does not grow.
    if (flags.follow && !flags.previous) return followLogs(invocation, cluster, query);
    const context = await scanCluster({ ...invocation, flags: { ...flags, 'no-probe': true } }, cluster, query, true);
    return flags.culprit ? showCulprit(invocation, context) : showLogs(invocation, context, clusterReader(cluster));
  });
}

function showRecordedLogs(invocation: LogsInvocation, context: Context): Promise<number> {
  const { query, source } = context.inventory;
  checkOneJob(query, invocation.flags);
  if (invocation.flags.culprit) return showCulprit(invocation, context);
  invocation.terminal.notice(['It has only the last lines of each log.']);
  return showLogs(invocation, context, (log, _, options) => recordedLines(log, { ...options, ask: source.ask }));
}

function clusterReader({ client }: Cluster): Reader {
  const streams = new LogStreams(client);
  return (log, _, options) => new LiveLog(log, { ...options, streams }).backlog(false);
}

function outputFor(
  { flags, terminal }: LogsInvocation,
  inventory: Inventory,
  job: Job,
  logs: readonly ContainerLog[],
  isFollowing: boolean,
): LogsOutput {
  const [condensed, timestamps] = [!!terminal.host.stdout.isTTY, !!flags.timestamps];
  const printer = new LogPrinter({ job, logs, style: terminal.style, condensed, timestamps });
  const output = new LogsOutput(terminal, printer, {
    style: terminal.noticeStyle,
    doctor: doctorCommand(inventory, job),
    isFollowing,
  });
  if (inventory.source.incomplete) {
    terminal.notice(skippedLines(inventory.source.skipped, terminal.noticeStyle));
    output.status = EXIT.couldNotRun;
  }
  return output;
}

async function showLogs(invocation: LogsInvocation, { inventory }: Context, read: Reader): Promise<number> {
  const job = namedJob(inventory);
  const logs = wantedLogs(inventory, job, filterOf(invocation.flags), false);
  const range = rangeOf(invocation.flags, inventory.source.now);
  const output = outputFor(invocation, inventory, job, logs, false);
  const { onTrouble } = output;
  const merge = new LogMerge(onTrouble);
  for (const [place, log] of logs.entries()) {
    const trouble = whyNoLog(log, range);
    if (trouble) onTrouble(log, trouble);
    else merge.add(log, read(log, place, { range, onTrouble }));
  }
  merge.complete();
  if (!(await output.write(merge.rounds()))) return EXIT.ok;
  return logs.every((log) => whyNoLog(log, range)) ? EXIT.couldNotRun : output.status;
}

async function followLogs(invocation: LogsInvocation, cluster: Cluster, query: Query): Promise<number> {
  const { flags, terminal } = invocation;
  const source = await terminal.withProgress(() => 'Reading the cluster...', readCluster(cluster, query));
  const inventory = buildInventory(source, query);
  const job = namedJob(inventory);
  if (isFinished(job)) return showLogs(invocation, contextOf(inventory), clusterReader(cluster));

  const [filter, range] = [filterOf(flags), rangeOf(flags, source.now)];
  const logs = wantedLogs(inventory, job, filter, true);
  const output = outputFor(invocation, inventory, job, logs, true);
  const { onTrouble } = output;
  const tell = (text: string): void => terminal.notice([printable(text)]);
  if (logs.length === 0) {
    const wanted = filter.container === undefined ? '' : ` with a container "${filter.container}"`;
    tell(`Waiting for pods of ${describeRef(job.ref)}${wanted}...`);
  }
  for (const log of logs) {
    const trouble = whyNoLog(log, range);
    if (trouble) onTrouble(log, trouble);
  }

  const [merge, stop] = [new LogMerge(onTrouble), new AbortController()];
  const follower = new JobFollower(cluster, source, inventory, {
    ...{ streams: new LogStreams(cluster.client), range, filter, merge, onTrouble },
    onStale: (reason) => tell(reason ? `New pods may be missed: ${reason}. Reconnecting...` : 'Reconnected.'),
  });
  const following = follower.follow(job, stop.signal);
  following.then(
    () => merge.complete(),
    (error: unknown) => merge.fail(error),
  );
  if (!(await output.write(merge.rounds()).finally(() => stop.abort()))) return EXIT.ok;

  const last = await following;
  if (!last) tell(`${describeRef(job.ref)} was deleted.`);
  else if (last.state === 'Succeeded') tell(`${describeRef(job.ref)} has succeeded.`);
  else if (last.state === 'Failed')
    tell(`${describeRef(job.ref)} has failed. \`${doctorCommand(inventory, job)}\` says why.`);
  return output.status;
}
