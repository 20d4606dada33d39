import { EXIT } from '../../base/errors.ts';
import { shellCommand } from '../../base/text/shell.ts';
import { namedJobs } from '../../inventory/inventory.ts';
import { jobArguments } from '../../inventory/selection.ts';
import { descriptionJson } from '../../output/description-json.ts';
import { descriptionReport } from '../../output/description-text.ts';
import { documentLines } from '../../output/document.ts';
import { skippedLines } from '../../output/skipped.ts';
import { describeJob } from '../../services/job-description.ts';
import { usageError } from '../argv.ts';
import { type Invocation, type SessionFlags, withJobs } from '../session.ts';

const MAX_CANDIDATES = 10;

interface DescribeInvocation extends Invocation {
  flags: SessionFlags & { output?: 'json' | 'yaml' };
}

export function runDescribe({ words, flags, terminal }: DescribeInvocation): Promise<number> {
  if (words.length === 0) throw usageError('describe', 'name the job to describe', '`kubectl mljob list` shows them.');
  return withJobs({ words, flags, terminal }, async (context) => {
    const { inventory } = context;
    const jobs = namedJobs(inventory);
    const [job] = jobs;
    if (!job || jobs.length > 1 || inventory.query.selection.targets.length === 0) {
      const candidates = jobs.slice(0, MAX_CANDIDATES).map(({ ref }) => shellCommand(jobArguments(ref)));
      throw usageError('describe', 'name one job to describe, as NAME or KIND/NAME', ...candidates);
    }
    const description = await terminal.withProgress(() => 'Gathering evidence...', describeJob(job, context));
    terminal.print(
      flags.output
        ? documentLines(flags.output, descriptionJson(description), description.skipped)
        : descriptionReport(description, inventory.source.now, terminal.style),
    );
    terminal.notice(skippedLines(description.skipped, terminal.noticeStyle));
    return EXIT.ok;
  });
}
