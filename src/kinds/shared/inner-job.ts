// A job that another object holds, as its own operator sees it. Paths are given in the holder.
import type { Path } from '../../base/json/path.ts';
import type { JsonObject } from '../../base/json/value.ts';
import type { OperatorProfile, Problem, Role, SharedSource } from '../kind.ts';

export class InnerJob {
  constructor(
    private readonly raw: JsonObject,
    private readonly profile: OperatorProfile,
    private readonly outward: (path: Path) => Path,
  ) {}

  roles(): Role[] {
    return this.profile.pods.roles(this.raw).map(({ template, composed, zeroFactor, ...role }) => ({
      ...role,
      template: this.outward(template),
      zeroFactor: zeroFactor && this.outward(zeroFactor),
      composed: composed && {
        template: composed.template,
        sources: composed.sources.map(({ from, to }) => ({ from: this.outward(from), to })),
      },
    }));
  }

  problems(): Problem[] {
    const { decoding, pods } = this.profile;
    return (decoding.validate?.(this.raw, pods.roles(this.raw)) ?? []).map(({ path, fix, ...problem }) => ({
      ...problem,
      path: this.outward(path),
      fix: fix && { ...fix, path: this.outward(fix.path), from: fix.from && this.outward(fix.from) },
    }));
  }

  requires(): SharedSource[] {
    return (this.profile.pods.requires?.(this.raw) ?? []).map(({ requiredBy, ...source }) => ({
      ...source,
      requiredBy: requiredBy && this.outward(requiredBy),
    }));
  }

  suppliedVolumes(): readonly string[] {
    return this.profile.pods.suppliedVolumes?.(this.raw) ?? [];
  }
}
