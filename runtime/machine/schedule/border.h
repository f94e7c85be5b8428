// A channel between two shards has a copy in each. The writer's mails its new wavelets to the
// reader's, which mails back the slots that it has freed.
#pragma once

#include "runtime/machine/fabric/channel.h"

// Makes a Border of the channel's end that is in another shard.
void border_attach(Shard *shard, Channel *channel, const Path *path);

// Writes the news of the changed borders into the boxes. Returns its earliest stamp, or NEVER.
Time borders_post(Shard *shard, GByteArray **boxes);
void borders_deliver(Shard *shard, const uint8_t *mail, size_t size);
