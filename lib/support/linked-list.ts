/** A member of at most one `LinkedList`. It carries its own links, so it leaves in constant time. */
export class Link {
  previous: Link = this;
  next: Link = this;

  get isLinked(): boolean {
    return this.next !== this;
  }

  /** Leaves its list, if it is in one. */
  unlink(): void {
    this.previous.next = this.next;
    this.next.previous = this.previous;
    this.previous = this.next = this;
  }
}

/**
 * A queue that members may leave at any point. A `Set` is slow to find its first after deletions.
 * The list is itself the link between its last member and its first.
 */
export class LinkedList<T extends Link> extends Link {
  get first(): T | undefined {
    const { next } = this;
    return next === this ? undefined : (next as T);
  }

  /** The first member that passes `test`, which may unlink the member that it is given. */
  find(test: (member: T) => boolean): T | undefined {
    for (let link = this.next, next; link !== this; link = next) {
      next = link.next;
      if (test(link as T)) return link as T;
    }
    return undefined;
  }

  findLast(test: (member: T) => boolean): T | undefined {
    let link = this.previous;
    while (link !== this && !test(link as T)) link = link.previous;
    return link === this ? undefined : (link as T);
  }

  /** Moves `member` to the back, from wherever it is. */
  push(member: T): void {
    if (member.next === this) return;
    member.unlink();
    member.previous = this.previous;
    member.next = this;
    this.previous.next = member;
    this.previous = member;
  }
}
