import * as Flags from '@oclif/core/flags';
import { EXIT } from '../src/base/errors.ts';
import { jobsArg, MljobCommand } from '../src/cli/command.ts';
import { connectionFlags, fileFlags, manifestFlag, probeFlag, secretsFlag, selectionFlags } from '../src/cli/flags.ts';
import { noJobsNotice, withJobs } from '../src/cli/session.ts';
import { diffJson } from '../src/output/diff-json.ts';
import { diffReport, diffSummary } from '../src/output/diff-text.ts';
import { documentLines } from '../src/output/document.ts';
import { skippedLines } from '../src/output/skipped.ts';
import { diffPods } from '../src/services/pod-diff.ts';

export default class DiffPods extends MljobCommand {
  static override id = 'diff-pods';
  static override summary = 'Show the settings that never reached the pods';
  static override usage = '[JOB...]';
  static override description = [
    "Show the settings of each job's templates that never reached its pods, where they were lost, and why.",
    'Four stages are compared: the job as written (--manifest, or else the last-applied annotation), the stored job, its workload, and its pods. Defaults and additions are not errors. The exit status is 1 if a setting was lost.',
    'Quantities are compared by value, and lists by their merge keys. --show-all adds what is harmless: zero values, server defaults, injected sidecars, and images that are pinned or mirrored. A job without pods is never called free of differences.',
    'These causes are faults: pruned-by-crd; old-operator-types, for an operator built before the field existed; not-a-pod-field; admission, if a server dry-run loses it too; shadowed, by a later env var; template-merge; webhook-skipped; reaches-nothing, for an override of what a runtime lacks; and unknown. These are not: overwritten, by the operator on purpose; edited; stale-pod; pod-edited; equivalent; added.',
    'Kubernetes records when a client last wrote to a job, not when each field changed. After a later `kubectl apply`, a dropped field cannot be told from one that is newer than the pod, and `doctor` only warns of it.',
  ].join('\n\n');
  static override examples = [
    { description: 'See why a setting has no effect', command: 'tfjob/profiled' },
    { description: 'Also find what was lost before the job was stored', command: 'tfjob/profiled --manifest job.yaml' },
    { description: 'Include defaults and everything that was added', command: 'tfjob/profiled --show-all' },
  ];
  static override args = jobsArg;
  static override flags = {
    ...selectionFlags,
    ...fileFlags,
    ...manifestFlag,
    output: Flags.option({ char: 'o', options: ['json', 'yaml'] as const, description: 'The format' })(),
    'show-all': Flags.boolean({ description: 'Also show defaults, additions and other harmless differences' }),
    ...probeFlag,
    ...secretsFlag,
    ...connectionFlags,
  };

  async run(): Promise<number> {
    const { words, flags, terminal } = await this.invocation(DiffPods);
    return withJobs({ words, flags, terminal }, async (context) => {
      const { diffs, skipped } = await diffPods(context, flags['show-all']);
      if (flags.output) {
        terminal.print(documentLines(flags.output, diffJson(diffs, flags['show-all']), skipped));
      } else if (diffs.length === 0) {
        terminal.notice([noJobsNotice(context.inventory)]);
      } else {
        terminal.print([...diffReport(diffs, terminal.style), diffSummary(diffs, skipped.length === 0)]);
      }
      terminal.notice(skippedLines(skipped, terminal.noticeStyle));
      return diffs.some(({ differences }) => differences.some(({ cause }) => cause.isError)) ? EXIT.problems : EXIT.ok;
    });
  }
}
