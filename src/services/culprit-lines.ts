// The finding about a failed or hung job, with the lines of its logs that decide it.
import { logDiagnosesIn } from '../analysis/ranks/diagnose-logs.ts';
import type { Quote } from '../analysis/ranks/diagnosis.ts';
import { linesAround } from '../analysis/ranks/quoted-lines.ts';
import { rankLogsOf } from '../analysis/ranks/rank-logs.ts';
import { stampLength, timeOfLine } from '../base/text/log-line.ts';
import { containerLogsOf, type LogLine } from '../inventory/container-logs.ts';
import type { Skipped } from '../inventory/evidence.ts';
import type { Context } from '../inventory/inventory.ts';
import { type Job, withNested } from '../inventory/job.ts';
import { nameOf } from '../kube/metadata.ts';
import { diagnose } from '../rules/engine/diagnose.ts';
import type { Finding } from '../rules/engine/rule.ts';

export interface CulpritLines {
  finding: Finding | undefined;
  lines: LogLine[];
  skipped: Skipped[];
}

export async function culpritLinesOf(job: Job, context: Context): Promise<CulpritLines> {
  const { findings, ignored, skipped } = await diagnose(context);
  const jobs = withNested(job);
  const finding = [...findings.flatMap((one) => one.inRuns ?? one), ...ignored].find(
    ({ culprits, object }) => culprits && jobs.some(({ ref }) => ref === object),
  );
  const logs = containerLogsOf(job);
  const lines = (finding ? quotesOf(finding, jobs, context) : []).flatMap((quote) => {
    const log = logs.find(({ pod, container }) => pod === quote.log.pod && container === quote.log.container);
    return linesAround(quote).flatMap((raw) => {
      const length = stampLength(raw);
      return log ? { log, time: timeOfLine(raw) ?? 0, stamp: raw.slice(0, length), text: raw.slice(length) } : [];
    });
  });
  return { finding, lines, skipped };
}

/** A culprit that is known by its status has no deciding line, so the end of its log is taken. */
function quotesOf({ excerpts = [], culprits = [] }: Finding, jobs: readonly Job[], context: Context): Quote[] {
  const isOf = ({ log }: Quote, { pod, container = log.container }: (typeof culprits)[number]): boolean =>
    nameOf(log.pod) === pod && log.container === container;
  const quotes = [
    ...(excerpts.length > 0 ? jobs.flatMap((job) => logDiagnosesIn(context).get(job)?.quotes ?? []) : []),
    ...jobs.flatMap((job) => rankLogsOf(job, context).map((log) => ({ log, lines: [] }))),
  ];
  return (excerpts.length > 0 ? excerpts : culprits).flatMap((place) => quotes.find((one) => isOf(one, place)) ?? []);
}
