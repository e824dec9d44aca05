const brandOf = (name: string): symbol => Symbol.for(`@firn/firn.${name}`);

/** Names a class of errors in a way that survives minifying, and is the same in every copy of this package. */
function brand(type: { prototype: Error }, name: string): void {
  Object.defineProperties(type.prototype, {
    name: { value: name, writable: true, configurable: true },
    [brandOf(name)]: { value: true },
  });
}

/** The base of every error that this package throws. */
export class FirnError extends Error {
  static {
    brand(FirnError, 'FirnError');
    // A program that uses both `import` and `require` has each class twice, so instanceof goes by the brand.
    Object.defineProperty(FirnError, Symbol.hasInstance, {
      value(this: typeof FirnError, value: unknown): boolean {
        const mark = brandOf(this.prototype.name);
        const isOurs = Object.hasOwn(this.prototype, mark);
        return isOurs ? mark in Object(value) : Object.prototype.isPrototypeOf.call(this.prototype, Object(value));
      },
    });
  }
}

/** An argument or a setting is wrong, so trying again will not help. */
export class InvalidError extends FirnError {
  static {
    brand(InvalidError, 'InvalidError');
  }
}

/** The token is missing or wrong. */
export class UnauthorizedError extends InvalidError {
  static {
    brand(UnauthorizedError, 'UnauthorizedError');
  }
}

/** No server gave IDs within the timeout. A later call may succeed. */
export class UnavailableError extends FirnError {
  static {
    brand(UnavailableError, 'UnavailableError');
  }
}

/** The key has not been created, or is retired. */
export class UnknownKeyError extends FirnError {
  static {
    brand(UnknownKeyError, 'UnknownKeyError');
  }
}

/** The store lost writes, and the key waits for an operator to recover it. */
export class HaltedError extends FirnError {
  static {
    brand(HaltedError, 'HaltedError');
  }
}

/** The key has reached its max or the end of this period's IDs, or the layout has ended. */
export class ExhaustedError extends FirnError {
  static {
    brand(ExhaustedError, 'ExhaustedError');
  }
}

/** The servers belong to another ID space. */
export class MismatchError extends FirnError {
  static {
    brand(MismatchError, 'MismatchError');
  }
}

/** The client has been closed. */
export class ClosedError extends FirnError {
  static {
    brand(ClosedError, 'ClosedError');
  }
}

const types = {
  invalid: InvalidError,
  unauthorized: UnauthorizedError,
  unavailable: UnavailableError,
  unknown_key: UnknownKeyError,
  halted: HaltedError,
  exhausted: ExhaustedError,
  mismatch: MismatchError,
  closed: ClosedError,
};

/** An error as plain data, which can pass between threads. */
export interface Failure {
  kind: keyof typeof types;
  message: string;
  retired?: boolean;
  idsLeft?: number;
}

export const closedFailure: Failure = { kind: 'closed', message: 'the Firn client is closed' };

export function toError(failure: Failure): FirnError {
  return new types[failure.kind](failure.message);
}
