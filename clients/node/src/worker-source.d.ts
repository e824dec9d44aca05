/** worker/main.ts and its imports as one script, which build.mjs writes. As a string it survives any bundler. */
export declare const workerSource: string;
