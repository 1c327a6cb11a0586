package modelmock

type chatFormat struct{ stream }

func (f chatFormat) chunk(data object) {
	data["id"], data["object"], data["model"] = f.id("chatcmpl"), "chat.completion.chunk", f.request.Model
	f.data(data)
}

func (f chatFormat) delta(delta object) {
	f.chunk(object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": nil}}})
}

func (f chatFormat) content() {
	if f.reply.Reasoning != "" {
		f.delta(object{"role": "assistant", "reasoning_content": f.reply.Reasoning})
	}
	for _, piece := range f.pieces(f.reply.Text) {
		f.delta(object{"role": "assistant", "content": piece})
	}
	if tool := f.reply.Tool; tool != nil {
		function := object{"name": tool.Name, "arguments": ""}
		f.delta(object{"tool_calls": []object{{"index": 0, "id": f.id("call"), "type": "function", "function": function}}})
		for _, piece := range f.pieces(tool.Arguments) {
			f.delta(object{"tool_calls": []object{{"index": 0, "function": object{"arguments": piece}}}})
		}
	}
}

func (f chatFormat) finish() {
	reason := f.stopReason("stop", "tool_calls", "length", "content_filter")
	f.chunk(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": reason}}})
	usage := object{"prompt_tokens": f.reply.InputTokens, "completion_tokens": f.reply.OutputTokens}
	f.chunk(object{"choices": []object{}, "usage": usage})
	f.write("data: [DONE]\n\n")
}

type messagesFormat struct{ stream }

func (f messagesFormat) content() {
	f.event("message_start", object{"message": object{
		"id": f.id("msg"), "type": "message", "role": "assistant", "model": f.request.Model, "content": []object{},
		"usage": object{"input_tokens": f.reply.InputTokens, "output_tokens": 1},
	}})
	index := 0
	block := func(start object, deltaType, field, text string) {
		if text == "" {
			return
		}
		f.event("content_block_start", object{"index": index, "content_block": start})
		for _, piece := range f.pieces(text) {
			f.event("content_block_delta", object{"index": index, "delta": object{"type": deltaType, field: piece}})
		}
		if field == "thinking" {
			f.event("content_block_delta", object{"index": index, "delta": object{"type": "signature_delta", "signature": f.id("signed")}})
		}
		f.event("content_block_stop", object{"index": index})
		index++
	}
	block(object{"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", f.reply.Reasoning)
	block(object{"type": "text", "text": ""}, "text_delta", "text", f.reply.Text)
	if tool := f.reply.Tool; tool != nil {
		start := object{"type": "tool_use", "id": f.id("toolu"), "name": tool.Name, "input": object{}}
		block(start, "input_json_delta", "partial_json", tool.Arguments)
	}
}

func (f messagesFormat) finish() {
	f.event("message_delta", object{
		"delta": object{"stop_reason": f.stopReason("end_turn", "tool_use", "max_tokens", "refusal")},
		"usage": object{"output_tokens": f.reply.OutputTokens},
	})
	f.event("message_stop", object{})
}

type responsesFormat struct{ stream }

func (f responsesFormat) content() {
	f.event("response.created", object{"response": object{"id": f.id("resp"), "model": f.request.Model}})
	if f.reply.Reasoning != "" {
		f.event("response.output_item.added", object{"item": object{"type": "reasoning", "id": f.id("rs"), "summary": []object{}}})
		f.event("response.reasoning_summary_text.delta", object{"item_id": f.id("rs"), "summary_index": 0, "delta": f.reply.Reasoning})
		f.done(object{"type": "reasoning", "id": f.id("rs"), "summary": []object{{"type": "summary_text", "text": f.reply.Reasoning}}})
	}
	if f.reply.Text != "" {
		message := object{"type": "message", "role": "assistant", "id": f.id("msg"), "content": []object{}}
		f.event("response.output_item.added", object{"item": message})
		for _, piece := range f.pieces(f.reply.Text) {
			f.event("response.output_text.delta", object{"item_id": f.id("msg"), "delta": piece})
		}
		message["content"] = []object{{"type": "output_text", "text": f.reply.Text}}
		f.done(message)
	}
	switch tool := f.reply.Tool; {
	case tool == nil:
	case tool.FreeForm:
		f.done(object{"type": "custom_tool_call", "call_id": f.id("call"), "name": tool.Name, "input": tool.Arguments})
	default:
		call := object{"type": "function_call", "call_id": f.id("call"), "name": tool.Name, "arguments": tool.Arguments}
		if tool.Namespace != "" {
			call["namespace"] = tool.Namespace
		}
		f.done(call)
	}
}

func (f responsesFormat) done(item object) {
	f.event("response.output_item.done", object{"item": item})
}

func (f responsesFormat) finish() {
	input, output := f.reply.InputTokens, f.reply.OutputTokens
	response := object{
		"id": f.id("resp"), "status": "completed",
		"usage": object{"input_tokens": input, "output_tokens": output, "total_tokens": input + output},
	}
	name := "response.completed"
	if reason := f.stopReason("", "", "max_output_tokens", "content_filter"); reason != "" {
		name, response["status"], response["incomplete_details"] = "response.incomplete", "incomplete", object{"reason": reason}
	}
	f.event(name, object{"response": response})
}
