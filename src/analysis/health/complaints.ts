// What an operator itself says is wrong with a job that has not ended.
import { isFinished, type Job } from '../../inventory/job.ts';
import type { Complaint } from '../../kinds/kind.ts';
import { isTerminating } from '../../kube/metadata.ts';

export function complaintsAbout(job: Job): Complaint[] {
  const isLive = job.stored && !isFinished(job) && job.state !== 'Suspended' && !isTerminating(job.raw);
  return (isLive && job.operator.profile.status.complaints?.(job.raw)) || [];
}
