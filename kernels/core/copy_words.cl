// Copies every `from_step`-th word of one buffer to every `to_step`-th word of another.

kernel void copy_words(global uint* to, int to_step, global const uint* from, int from_step,
                       int count)
{
    const int index = get_global_id(0);
    if (index < count)
        to[index * to_step] = from[index * from_step];
}
