package firnpb

// SpaceTrailer names the server's ID space in a call that failed, and so has no reply to name it.
const SpaceTrailer = "firn-space"
