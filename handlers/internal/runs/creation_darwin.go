package runs

import "context"

// awaitCreation returns when it is worth looking for the path again.
func awaitCreation(ctx context.Context, _ string) { pause(ctx, portInterval) }
