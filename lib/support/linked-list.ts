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

/** A queue that members may leave at any point. A `Set` is slow to find its first after deletions. */
export class LinkedList<T extends Link> {
  readonly #ends = new Link();

  get first(): T | undefined {
    const { next } = this.#ends;
    return next === this.#ends ? undefined : (next as T);
  }

  /** Moves `member` to the back, from wherever it is. */
  push(member: T): void {
    const ends = this.#ends;
    if (member.next === ends) return;
    member.unlink();
    member.previous = ends.previous;
    member.next = ends;
    ends.previous.next = member;
    ends.previous = member;
  }
}
