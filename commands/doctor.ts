import * as Flags from '@oclif/core/flags';
import { defineCommand } from '../src/cli/command.ts';
import { connectionFlags, fileFlags, manifestFlag, probeFlag, selectionFlags } from '../src/cli/flags.ts';
import { noJobsNotice, withJobs } from '../src/cli/session.ts';
import { EXIT } from '../src/errors.ts';
import { guardAdvice } from '../src/guard/advice.ts';
import { outermost } from '../src/inventory/inventory.ts';
import { documentLines } from '../src/output/document.ts';
import { findingJson } from '../src/output/findings-json.ts';
import { findingsReport, findingsSummary } from '../src/output/findings-text.ts';
import { skippedLines } from '../src/output/skipped.ts';
import { diagnose } from '../src/rules/diagnose.ts';
import { chooseRules } from '../src/rules/registry.ts';

const FAILING_SEVERITIES = { error: ['error'], warning: ['error', 'warning'], never: [] as string[] };

export default defineCommand({
  name: 'doctor',
  usage: '[JOB...]',
  description: [
    'Find what is broken in ML jobs: the object, the field, who wrote it, who suffers from it, and how to mend it.',
    'What could not be read is listed as not checked. The exit status is 0 without errors, 1 with errors, and 2 if the check could not run or was incomplete.',
  ],
  examples: [
    ['Find the job that has stopped an operator for everyone', '-A'],
    ['Check one job', 'mpijob/allreduce -n team-a'],
    ['Check manifests before submitting them, and fail on warnings too', '-f jobs/ --fail-on warning'],
  ],
  flags: {
    ...selectionFlags,
    ...fileFlags,
    ...manifestFlag,
    output: Flags.option({ char: 'o', options: ['json', 'yaml'] as const, description: 'The format' })(),
    'fail-on': Flags.option({
      options: ['error', 'warning', 'never'] as const,
      default: 'error' as const,
      description: 'The least severity that gives exit status 1',
    })(),
    only: Flags.string({ multiple: true, helpValue: 'RULE', description: 'Run only this rule or category' }),
    skip: Flags.string({ multiple: true, helpValue: 'RULE', description: 'Leave out this rule or category' }),
    ...probeFlag,
    ...connectionFlags,
  },

  run({ words, flags, terminal }) {
    const rules = chooseRules(flags.only, flags.skip);
    return withJobs({ words, flags, terminal }, async (context) => {
      const { inventory } = context;
      const { findings, skipped } = await terminal.withProgress(
        () => 'Gathering evidence...',
        diagnose(context, rules),
      );
      if (flags.output) {
        terminal.print(documentLines(flags.output, { findings: findings.map(findingJson) }, skipped));
      } else if (inventory.selected.length === 0 && findings.length === 0) {
        terminal.notice([noJobsNotice(inventory)]);
      } else {
        terminal.print(findingsReport(findings, inventory.snapshot.now, terminal.style));
        terminal.print([findingsSummary(findings, outermost(inventory).length, skipped.length === 0)]);
        terminal.print(guardAdvice(findings, inventory));
      }
      terminal.notice(skippedLines(skipped, terminal.noticeStyle));
      return findings.some(({ severity }) => FAILING_SEVERITIES[flags['fail-on']].includes(severity))
        ? EXIT.problems
        : EXIT.ok;
    });
  },
});
