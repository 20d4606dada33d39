// The Logs tab: the end of one container's log, or of all of them merged.
import { MAX_DIAGNOSED_LINES } from '../../analysis/ranks/rank-logs.ts';
import { stringAt } from '../../base/json/value.ts';
import { count } from '../../base/text/phrases.ts';
import { suggestCommand } from '../../base/text/shell.ts';
import type { Cluster } from '../../cluster/cluster.ts';
import { LogStreams } from '../../cluster/log-stream.ts';
import {
  containerLogsOf,
  isWanted,
  runOf,
  whyNoLog,
  type ContainerLog,
  type LogLine,
  type LogRange,
  type OnTrouble,
} from '../../inventory/container-logs.ts';
import type { Inventory } from '../../inventory/inventory.ts';
import { latestRunOf } from '../../inventory/job.ts';
import { jobArguments } from '../../inventory/selection.ts';
import { nameOf } from '../../kube/metadata.ts';
import { LogPrinter } from '../../output/logs/printer.ts';
import { troubleLines, type TroubledLog } from '../../output/logs/troubles.ts';
import type { Style } from '../../output/style.ts';
import type { Excerpt, Finding } from '../../rules/engine/rule.ts';
import type { JobSummary } from '../../services/job-summary.ts';
import { LiveLog } from '../../sources/logs/live-log.ts';
import { LogMerge } from '../../sources/logs/merge.ts';
import { wrapLines } from '../text.ts';
import { ALL_LOGS, type LogChoice, type Page, type PageRequest } from './messages.ts';

const MAX_LINES = 1000;
const MAX_MERGED_LOGS = 32;
/** An excerpt's line may be cut short, so only its start is looked for. */
const MATCHED_LENGTH = 60;
const REFRESH_MS = { least: 2000, perLog: 250, ended: 10_000 };

interface Setting {
  cluster: Cluster;
  inventory: Inventory;
  style: Style;
}

export async function logPage(
  summary: JobSummary,
  { log: wanted, columns }: PageRequest,
  { cluster, inventory, style }: Setting,
): Promise<Page & { refreshMs?: number }> {
  const [job, findings] = [latestRunOf(summary.job), summary.findings];
  const all = containerLogsOf(job).filter((log) => isWanted(log, {}));
  if (all.length === 0)
    return { lines: [job.podsKnown ? '  The job has no pods, so it has no logs.' : "  The job's pods were not read."] };
  const choice = wanted ?? firstChoice(all, findings);
  const single = all.find(({ key }) => key === choice.key) ?? (all.length === 1 ? all[0] : undefined);
  const logs = single ? [single] : all.slice(0, MAX_MERGED_LOGS);
  const excerpt = excerptsOf(findings).find((one) => single && isOf(single, one) && one.previous === choice.previous);
  const { lines, troubled } = await readLogs(cluster, logs, {
    tail: excerpt ? MAX_DIAGNOSED_LINES : Math.ceil(MAX_LINES / logs.length),
    previous: choice.previous,
  });

  const printer = new LogPrinter({ job, logs, style, condensed: true, timestamps: false, isUnlabelled: !!single });
  const texts = [...printer.print(lines), ...printer.flush()].map((text) => text.replaceAll('\t', '    '));
  const deciding = decidingLines(texts, excerpt);
  const rows = texts.map((text, index) =>
    wrapLines([text], columns - 2).map((row) => (deciding.has(index) ? style.red(`> ${row}`) : `  ${row}`)),
  );
  const doctor = suggestCommand(inventory.query.reader, 'doctor', ...jobArguments(job.ref));
  const warnings = wrapLines(troubleLines(troubled, { style, doctor, isFollowing: false }), columns);
  const isGrowing = !choice.previous && logs.some((log) => runOf(log).isRunning);
  return {
    lines: rows.length + warnings.length > 0 ? [...rows.flat(), ...warnings] : ['  The log is empty.'],
    heading:
      (single ? nameLog(single, all, findings) : nameMerge(logs, all)) + (choice.previous ? ', previous run' : ''),
    anchor: deciding.size > 0 ? rows.slice(0, Math.min(...deciding)).flat().length : undefined,
    log: { key: single?.key ?? ALL_LOGS, previous: choice.previous, keys: all.map(({ key }) => key), isGrowing },
    refreshMs: isGrowing ? Math.max(REFRESH_MS.least, REFRESH_MS.perLog * logs.length) : REFRESH_MS.ended,
  };
}

const excerptsOf = (findings: readonly Finding[]): Excerpt[] => findings.flatMap(({ excerpts }) => excerpts ?? []);
const culpritsOf = (findings: readonly Finding[]): { pod: string; container?: string }[] =>
  findings.flatMap(({ culprits }) => culprits ?? []);

const isOf = (log: ContainerLog, { pod, container }: { pod: string; container?: string }): boolean =>
  nameOf(log.pod) === pod && (container === undefined ? log.isMain : container === log.container);

/** The culprit's log, or else the one that a finding quotes. */
function firstChoice(all: readonly ContainerLog[], findings: readonly Finding[]): LogChoice {
  const excerpts = excerptsOf(findings);
  const [log] = [...culpritsOf(findings), ...excerpts].flatMap((place) => all.filter((one) => isOf(one, place)));
  if (!log) return { key: ALL_LOGS, previous: false };
  return { key: log.key, previous: excerpts.find((excerpt) => isOf(log, excerpt))?.previous ?? false };
}

async function readLogs(
  { client }: Cluster,
  logs: readonly ContainerLog[],
  range: LogRange,
): Promise<{ lines: LogLine[]; troubled: TroubledLog[] }> {
  const troubled: TroubledLog[] = [];
  const onTrouble: OnTrouble = (log, trouble) => void troubled.push({ log, trouble });
  const [merge, streams] = [new LogMerge(onTrouble), new LogStreams(client)];
  for (const log of logs) {
    const trouble = whyNoLog(log, range);
    if (trouble) onTrouble(log, trouble);
    else merge.add(log, new LiveLog(log, { range, onTrouble, streams }).backlog(false));
  }
  merge.complete();
  const rounds: LogLine[][] = [];
  for await (const { lines } of merge.rounds()) rounds.push(lines);
  return { lines: rounds.flat(), troubled };
}

function decidingLines(texts: readonly string[], excerpt: Excerpt | undefined): Set<number> {
  const starts = (excerpt?.lines ?? []).map((line) => line.trim().slice(0, MATCHED_LENGTH)).filter(Boolean);
  const places = starts.map((start) => texts.findLastIndex((text) => text.includes(start)));
  return new Set(places.filter((place) => place >= 0));
}

function nameLog(log: ContainerLog, all: readonly ContainerLog[], findings: readonly Finding[]): string {
  const node = stringAt(log.pod, 'spec', 'nodeName');
  const role = culpritsOf(findings).some((culprit) => isOf(log, culprit)) ? 'Culprit' : 'Pod';
  const name = `${role} ${nameOf(log.pod)}${log.isMain ? '' : `, container ${log.container}`}`;
  return `${name}${node ? ` on ${node}` : ''} (${all.indexOf(log) + 1} of ${all.length})`;
}

const nameMerge = (logs: readonly ContainerLog[], all: readonly ContainerLog[]): string =>
  logs.length < all.length ? `The first ${logs.length} of ${all.length} logs` : `All ${count(all.length, 'log')}`;
