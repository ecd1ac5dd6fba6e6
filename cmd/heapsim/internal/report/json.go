package report

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/heapsim/heapsim/tracker"
)

// Member is a further key of an outcome's JSON object.
type Member struct {
	Key   string
	Value any // an [io.Reader] is JSON already, and may be of any length
}

// WriteJSON writes an outcome as one object on one line. The findings are
// streamed, since there may be millions.
func WriteJSON(w io.Writer, o *Outcome, more ...Member) error {
	members := append([]Member{{"file", o.File}}, more...)
	if o.Report == nil { // the input could not be run at all
		o = &Outcome{Report: &tracker.Report{}}
	} else {
		members = append(members, Member{"stats", statsJSON(o)})
	}
	if o.Program != nil {
		members = append(members, o.Program.members(o)...)
	}
	if len(o.Failures) > 0 {
		members = append(members, Member{"failed_expects", o.Failures})
	}
	if o.Stopped != nil {
		members = append(members, Member{"stopped", o.Stopped})
	}
	if o.Report.Dropped > 0 {
		members = append(members, Member{"dropped_findings", o.Report.Dropped})
	}

	head := "{"
	for _, member := range members {
		if encoded, ok := member.Value.(io.Reader); ok {
			fmt.Fprintf(w, "%s%q:", head, member.Key)
			if _, err := io.Copy(w, encoded); err != nil {
				return err
			}
			head = ","
			continue
		}
		value, err := json.Marshal(member.Value)
		if err != nil {
			return err
		}
		head += fmt.Sprintf("%q:%s,", member.Key, value)
	}
	fmt.Fprint(w, head, `"findings":[`)
	separator := ""
	for finding := range o.Report.Findings() {
		fmt.Fprintf(w, "%s%s", separator, findingJSON(&finding).with(o.FindingMembers))
		separator = ","
	}
	_, err := fmt.Fprintln(w, "]}")
	return err
}

// with encodes a finding with more keys. All are numbers or text, so that cannot fail.
func (f finding) with(members []Member) []byte {
	encoded, _ := json.Marshal(f)
	if len(members) > 0 {
		var object map[string]json.RawMessage
		_ = json.Unmarshal(encoded, &object)
		for _, member := range members {
			object[member.Key], _ = json.Marshal(member.Value)
		}
		encoded, _ = json.Marshal(object)
	}
	return encoded
}

// statsJSON leaves out what a raw heap does not know.
func statsJSON(o *Outcome) any {
	s := o.Report.Stats
	if !o.Raw {
		return s
	}
	return map[string]uint64{
		"malloc_calls": s.MallocCalls, "calloc_calls": s.CallocCalls, "realloc_calls": s.ReallocCalls, "free_calls": s.FreeCalls,
		"aligned_calls": s.AlignedCalls, "independent_calls": s.IndependentCalls, "failed_calls": s.FailedCalls,
		"footprint": s.Footprint, "peak_footprint": s.PeakFootprint,
	}
}

// SiteJSON is a site in JSON: its innermost frame, with the others as callers.
type SiteJSON struct {
	File     string     `json:"file,omitempty"`
	Line     int        `json:"line,omitempty"`
	Function string     `json:"function,omitempty"`
	Callers  []SiteJSON `json:"callers,omitempty"`
}

// JSONOf returns a site's JSON form, or nil if the site is unknown.
func JSONOf(site tracker.Site) *SiteJSON {
	if len(site) == 0 {
		return nil
	}
	top := &SiteJSON{File: site[0].File, Line: site[0].Line, Function: site[0].Function}
	for i := 1; i < len(site); i++ {
		top.Callers = append(top.Callers, *JSONOf(site[i : i+1]))
	}
	return top
}

// MarshalJSON gives a failure the keys that a finding has.
func (f Failure) MarshalJSON() ([]byte, error) {
	return json.Marshal(finding{Message: f.Message, At: JSONOf(f.At)})
}

type finding struct {
	Kind        tracker.Kind `json:"kind,omitempty"`
	Message     string       `json:"message"`
	ID          uint64       `json:"id,omitempty"`
	Name        string       `json:"name,omitempty"`
	Type        string       `json:"type,omitempty"`
	Address     string       `json:"address,omitempty"`
	Size        *uint64      `json:"size,omitempty"`
	BadAddress  string       `json:"bad_address,omitempty"`
	Offset      *int64       `json:"offset,omitempty"`
	Found       string       `json:"found,omitempty"`
	Reach       string       `json:"reach,omitempty"`
	Repeats     int          `json:"repeats,omitempty"`
	At          *SiteJSON    `json:"at,omitempty"`
	AllocatedAt *SiteJSON    `json:"allocated_at,omitempty"`
	ResizedAt   *SiteJSON    `json:"resized_at,omitempty"`
	FreedAt     *SiteJSON    `json:"freed_at,omitempty"`
}

func findingJSON(f *tracker.Finding) finding {
	b := &f.Block
	out := finding{
		Kind: f.Kind, Message: f.Message, ID: b.ID, Name: b.Name, Reach: b.Reach.String(), Repeats: f.Repeats,
		At: JSONOf(f.At), AllocatedAt: JSONOf(b.AllocatedAt), ResizedAt: JSONOf(b.ResizedAt), FreedAt: JSONOf(f.FreedAt),
	}
	if len(f.Found) > 0 {
		out.Found = fmt.Sprintf("% x", f.Found)
	}
	switch {
	case b.Addr != 0:
		out.Type, out.Address, out.Size = b.Type.String(), b.Addr.String(), &b.Size
		if f.Addr != b.Addr || f.Kind == tracker.Overrun || f.Kind == tracker.UseAfterFree {
			out.BadAddress, out.Offset = f.Addr.String(), new(int64(f.Addr-b.Addr))
		}
	case f.Kind != tracker.SizeOverflow:
		out.Address = f.Addr.String()
	}
	return out
}
