// The verdict on each job of `--against-cluster`, from its findings and from what it would wait for.
import { startRequests, startsOf } from '../../analysis/submission/start.ts';
import { Quoter } from '../../base/text/quoter.ts';
import type { Context } from '../../inventory/inventory.ts';
import type { Job } from '../../inventory/job.ts';
import { submittedJobs } from '../../inventory/submitted.ts';
import { NEVER, type StartVerdict, startWording } from '../report/start.ts';
import type { Finding } from './rule.ts';

/** A job runs without a field that is dropped or unknown, if the client that sends it lets that pass. */
const keepsFromRunning = ({ severity, category }: Finding): boolean =>
  severity === 'error' && category !== 'dropped' && category !== 'unknown-field';

const HARMLESS_RULES = [
  'duplicate-key',
  'unmounted-volume',
  'overwritten-setting',
  'sidecar-keeps-running',
  'shared-memory',
];
const mayKeepFromRunning = ({ severity, rule }: Finding): boolean =>
  severity !== 'info' && !HARMLESS_RULES.includes(rule);

export async function collectForStarts(context: Context): Promise<void> {
  if (context.inventory.source.submitted) await context.evidence.collect(() => startRequests(context));
}

/** `findings` must be those of every rule, the ignored ones too. */
export function startVerdicts(context: Context, findings: readonly Finding[]): StartVerdict[] {
  const { inventory } = context;
  const jobs = submittedJobs(inventory).filter(({ kind }) => !kind.makes);
  const findingsOn = ({ ref }: Job): Finding[] =>
    findings.filter(({ object, affected }) => object === ref || affected?.includes(ref));
  const possible = jobs.filter((job) => !findingsOn(job).some(keepsFromRunning));
  const starts = new Map(startsOf(possible, context).map((start) => [start.job, start]));
  return jobs.map((job) => {
    const start = starts.get(job);
    const quoter = new Quoter(inventory.query.reader, [job.raw]);
    return {
      object: job.ref,
      ...(start ? startWording(start, findingsOn(job).filter(mayKeepFromRunning), quoter) : NEVER),
    };
  });
}
