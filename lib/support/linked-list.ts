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
    return this.isLinked ? (this.next as T) : undefined;
  }

  /** The first member that passes `test`, from the front or else from the back. */
  find(test: (member: T) => boolean, way: 'next' | 'previous' = 'next'): T | undefined {
    let link = this[way];
    while (link !== this && !test(link as T)) link = link[way];
    return link === this ? undefined : (link as T);
  }

  /** Moves `member` to the back, from wherever it is. */
  push(member: T): void {
    member.unlink();
    member.previous = this.previous;
    member.next = this;
    this.previous = this.previous.next = member;
  }

  *[Symbol.iterator](): Generator<T> {
    for (let link = this.next; link !== this; link = link.next) yield link as T;
  }
}
