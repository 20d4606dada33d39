import manifest from '../../../package.json' with { type: 'json' };
import { traceLog } from '../../analysis/operators/operator-logs.ts';
import { EXIT } from '../../base/errors.ts';
import { count } from '../../base/text/phrases.ts';
import { readLogFile } from '../../files/log-file.ts';
import { type Context, outermost } from '../../inventory/inventory.ts';
import { submittedJobs } from '../../inventory/submitted.ts';
import { documentLines, jsonLines } from '../../output/document.ts';
import { findingsJson } from '../../output/findings-json.ts';
import { findingsReport, findingsSummary, foldedReport } from '../../output/findings-text.ts';
import { logMatchesReport, logMatchJson } from '../../output/log-matches.ts';
import { sarifLog } from '../../output/sarif.ts';
import { skippedLines } from '../../output/skipped.ts';
import { makerLines, startLines } from '../../output/start-text.ts';
import { guardAdvice } from '../../repair/guard/advice.ts';
import { diagnose, type Diagnosis, unprovenJobs } from '../../rules/engine/diagnose.ts';
import { chooseRules } from '../../rules/engine/registry.ts';
import { collectForStarts, startVerdicts } from '../../rules/engine/start-verdicts.ts';
import { usageError } from '../argv.ts';
import { type Invocation, noJobsNotice, type SessionFlags, withJobs } from '../session.ts';
import { withJobsOnCluster } from './against-cluster.ts';

const FAILING_SEVERITIES = { error: ['error'], warning: ['error', 'warning'], never: [] as string[] };

interface DoctorInvocation extends Invocation {
  flags: SessionFlags & {
    output?: 'json' | 'yaml' | 'sarif';
    'against-cluster'?: boolean;
    only?: string[];
    skip?: string[];
    'fail-on': keyof typeof FAILING_SEVERITIES;
  };
}

export async function runDoctor({ words, flags, terminal }: DoctorInvocation): Promise<number> {
  const rules = chooseRules(flags.only, flags.skip);
  if (flags.log === '-' && [flags.filename, flags.manifest].flat().includes('-'))
    throw usageError('doctor', 'only one of -f, --manifest and --log can read standard input');
  const log = flags.log === undefined ? undefined : await readLogFile(flags.log, terminal.host);
  const read = flags['against-cluster'] ? withJobsOnCluster : withJobs;
  const lookAhead = (context: Context): Promise<void> =>
    context.evidence.collect(() => rules.flatMap((rule) => rule.needs?.(context) ?? []));
  return read({ words, flags, terminal, lookAhead }, async (context) => {
    const { inventory } = context;
    // A rule that was left out may have found what keeps a job from starting.
    const judgesStart = !flags.only && !flags.skip;
    const gather = async (): Promise<Diagnosis> => {
      if (judgesStart) await collectForStarts(context);
      return diagnose(context, rules);
    };
    const diagnosis = await terminal.withProgress(() => 'Gathering evidence...', gather());
    const { findings, ignored } = diagnosis;
    const starts = judgesStart ? startVerdicts(context, [...findings, ...ignored]) : [];
    const unproven = flags.only ? [] : unprovenJobs(inventory, [...findings, ...ignored]);
    const skipped = [...diagnosis.skipped, ...unproven];
    const { kindsNamed, targets } = inventory.query.selection;
    // A cluster's runtimes are in sight from any namespace, even one that does not exist.
    const countsTemplates =
      kindsNamed || targets.length > 0 || !inventory.source.hasCluster || !!inventory.source.submitted;
    const checked = outermost(inventory).filter(({ kind }) => countsTemplates || !kind.isTemplate).length;
    const { filesWithoutJobs = 0 } = inventory.source;
    const matches = log && (await traceLog(log, context));
    if (matches && !flags.output) terminal.print(logMatchesReport(matches, terminal.style, inventory.jobs));
    if (flags.output === 'sarif') {
      const complete = !inventory.source.incomplete;
      terminal.print(jsonLines(sarifLog({ version: manifest.version, rules, findings, ignored, skipped, complete })));
    } else if (flags.output) {
      const body = {
        findings: findingsJson(findings),
        ignored: ignored.length,
        filesWithoutJobs: filesWithoutJobs || undefined,
        starts: flags['against-cluster'] && starts,
        logMatches: matches?.map(logMatchJson),
      };
      terminal.print(documentLines(flags.output, body, skipped));
    } else if (checked === 0 && findings.length === 0) {
      terminal.notice([noJobsNotice(inventory)]);
    } else {
      const report = flags['all-namespaces'] && targets.length === 0 ? foldedReport : findingsReport;
      terminal.print(report(findings, inventory.source.now, terminal.style));
      terminal.print(startLines(starts, terminal.style));
      if (judgesStart) terminal.print(makerLines(submittedJobs(inventory), terminal.style));
      terminal.print([findingsSummary(findings, ignored.length, checked, skipped.length === 0)]);
      terminal.print(guardAdvice(findings, inventory));
    }
    if (filesWithoutJobs > 0 && !flags.output)
      terminal.notice([`Skipped ${count(filesWithoutJobs, 'file')} without a job.`]);
    terminal.notice(skippedLines(skipped, terminal.noticeStyle));
    return findings.some(({ severity }) => FAILING_SEVERITIES[flags['fail-on']].includes(severity))
      ? EXIT.problems
      : EXIT.ok;
  });
}
