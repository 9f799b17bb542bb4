// The kinds of memory in caps: which an element offers, and how each is written.
#pragma once

#include "element/description.hpp"
#include "memory/kinds.hpp"

namespace ocl {

using Kinds = std::vector<const MemoryKind*>;

/// Those that caps may name on the element's device. Until it has one, that is all of them.
Kinds offered_kinds(GstElement* element);

/// The same for an output, best first: those that the peer names, system memory, and the rest.
Kinds preferred_kinds(GstPad* source_pad);

bool names(const GstCaps* caps, const MemoryKind& kind);

/// The same caps and features, with the fields of plain video caps.
Owned<GstCaps> with_plain_fields(const GstCaps* caps);

/// The reverse, for caps of one structure.
Owned<GstCaps> with_own_fields(const GstCaps* plain);

/// Caps with plain fields, written for each of `kinds` in turn.
Owned<GstCaps> caps_in(const Kinds& kinds, const GstCaps* plain);

/// `filter` may be null.
Owned<GstCaps> filtered(Owned<GstCaps> caps, GstCaps* filter);

/// Every supported format and size, in each kind of memory that some device might offer.
Owned<GstCaps> template_caps(GstPadDirection direction, Memory memory = Memory::either);

/// The same, and for an element that changes the interlacing, fields in buffers of their own.
Owned<GstCaps> sink_template_caps(Changes changes);

/// Answers a caps query with the part of that which the element offers.
bool answer_with_offered_caps(GstElement* element, GstPadDirection direction, GstQuery* query);

} // namespace ocl
